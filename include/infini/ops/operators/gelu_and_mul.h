#ifndef INFINI_OPS_OPERATORS_GELU_AND_MUL_H_
#define INFINI_OPS_OPERATORS_GELU_AND_MUL_H_

#include <string>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API GeluAndMul;

template <>
struct Arguments<GeluAndMul> {
  Tensor input;
  std::string approximate;
  Tensor out;

  static constexpr const char* kName = "gelu_and_mul";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Attribute("approximate", &Arguments::approximate),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::approximate, &Arguments::out>>;
};

class GeluAndMul : public Operator<GeluAndMul> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_GELU_AND_MUL_H_
