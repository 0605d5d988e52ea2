#ifndef INFINI_OPS_OPERATORS_CAUSAL_SOFTMAX_H_
#define INFINI_OPS_OPERATORS_CAUSAL_SOFTMAX_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API CausalSoftmax;

template <>
struct Arguments<CausalSoftmax> {
  Tensor input;
  Tensor out;

  static constexpr const char* kName = "causal_softmax";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class CausalSoftmax : public Operator<CausalSoftmax> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_CAUSAL_SOFTMAX_H_
