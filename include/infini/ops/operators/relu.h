#ifndef INFINI_OPS_OPERATORS_RELU_H_
#define INFINI_OPS_OPERATORS_RELU_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Relu;

template <>
struct Arguments<Relu> {
  Tensor input;
  Tensor out;

  static constexpr const char* kName = "relu";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kAny),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class Relu : public Operator<Relu> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_RELU_H_
