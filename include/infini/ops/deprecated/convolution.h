#ifndef INFINI_OPS_DEPRECATED_CONVOLUTION_H_
#define INFINI_OPS_DEPRECATED_CONVOLUTION_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ConvInfinilm;

template <>
struct Arguments<ConvInfinilm> {
  Tensor input;
  Tensor weight;
  std::optional<Tensor> bias;
  std::vector<std::int64_t> padding;
  std::vector<std::int64_t> stride;
  std::vector<std::int64_t> dilation;
  std::int64_t groups = 1;
  Tensor out;

  static constexpr const char* kName = "conv_infinilm";
  static constexpr const char* kDoc =
      R"(Deprecated: use convolution. Here padding precedes stride.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),       Input("weight", &Arguments::weight),
      Input("bias", &Arguments::bias),         Attribute("padding", &Arguments::padding),
      Attribute("stride", &Arguments::stride), Attribute("dilation", &Arguments::dilation),
      Attribute("groups", &Arguments::groups), Output("out", &Arguments::out),
  };

  using Signatures = TypeList<
      Signature<&Arguments::input, &Arguments::weight, &Arguments::bias, &Arguments::padding,
                &Arguments::stride, &Arguments::dilation, &Arguments::groups, &Arguments::out>>;
};

class ConvInfinilm : public Operator<ConvInfinilm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_CONVOLUTION_H_
