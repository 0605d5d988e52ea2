#ifndef INFINI_OPS_OPERATORS_CONVOLUTION_H_
#define INFINI_OPS_OPERATORS_CONVOLUTION_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Convolution;

template <>
struct Arguments<Convolution> {
  Tensor input;
  Tensor weight;
  std::optional<Tensor> bias;
  std::vector<std::int64_t> stride;
  std::vector<std::int64_t> padding;
  std::vector<std::int64_t> dilation;
  bool transposed = false;
  std::vector<std::int64_t> output_padding;
  std::int64_t groups = 1;
  Tensor out;

  static constexpr const char* kName = "convolution";
  static constexpr const char* kDoc = R"(Computes conv1d, conv2d or conv3d, by the rank of input.

transposed must be false, and output_padding all zeros.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Input("weight", &Arguments::weight),
      Input("bias", &Arguments::bias),
      Attribute("stride", &Arguments::stride),
      Attribute("padding", &Arguments::padding),
      Attribute("dilation", &Arguments::dilation),
      Attribute("transposed", &Arguments::transposed),
      Attribute("output_padding", &Arguments::output_padding),
      Attribute("groups", &Arguments::groups),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<
      Signature<&Arguments::input, &Arguments::weight, &Arguments::bias, &Arguments::stride,
                &Arguments::padding, &Arguments::dilation, &Arguments::transposed,
                &Arguments::output_padding, &Arguments::groups, &Arguments::out>>;
};

class Convolution : public Operator<Convolution> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_CONVOLUTION_H_
