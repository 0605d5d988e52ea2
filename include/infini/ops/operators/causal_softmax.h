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
  static constexpr const char* kDoc = R"(Deprecated: the attention operators mask their own scores.

input and out are [..., S, T] with S <= T, and share a floating-point dtype. Row i is the softmax
of columns 0 to T - S + i, followed by zeros. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class CausalSoftmax : public Operator<CausalSoftmax> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_CAUSAL_SOFTMAX_H_
