#ifndef INFINI_OPS_OPERATORS_LINEAR_H_
#define INFINI_OPS_OPERATORS_LINEAR_H_

#include <optional>
#include <string>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Linear;

template <>
struct Arguments<Linear> {
  Tensor input;
  Tensor weight;
  std::optional<Tensor> bias;
  std::optional<std::string> activation;
  Tensor out;

  static constexpr const char* kName = "linear";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input), Input("weight", &Arguments::weight),
      Input("bias", &Arguments::bias),   Attribute("activation", &Arguments::activation),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::weight, &Arguments::bias, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::weight, &Arguments::bias,
                         &Arguments::activation, &Arguments::out>>;
};

class Linear : public Operator<Linear> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_LINEAR_H_
