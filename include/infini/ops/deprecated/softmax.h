#ifndef INFINI_OPS_DEPRECATED_SOFTMAX_H_
#define INFINI_OPS_DEPRECATED_SOFTMAX_H_

#include <tuple>

#include "infini/ops/deprecated/alias.h"
#include "infini/ops/operators/softmax.h"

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

class INFINI_OPS_API ScaledSoftmax;

template <>
struct Arguments<ScaledSoftmax> {
  Tensor input;
  double scale = 1;
  Tensor out;

  static constexpr const char* kName = "scaled_softmax";
  static constexpr const char* kDoc =
      R"(Computes softmax(input * scale) along the last dimension. Deprecated.

input and out share their shape and a floating-point dtype. scale is finite; if it is 0, input is
not read. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Attribute("scale", &Arguments::scale),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::scale, &Arguments::out>>;
};

class ScaledSoftmax : public Operator<ScaledSoftmax> {};

INFINI_OPS_ALIAS(CausalSoftmaxInfinilm, "causal_softmax_infinilm", Arguments<CausalSoftmax>,
                 "Deprecated: another name for causal_softmax.");
INFINI_OPS_ALIAS(ScaledSoftmaxInfinilm, "scaled_softmax_infinilm", Arguments<ScaledSoftmax>,
                 "Deprecated: another name for scaled_softmax.");
INFINI_OPS_ALIAS(SoftmaxInfinilm, "softmax_infinilm", Arguments<Softmax>,
                 "Deprecated: another name for softmax.");

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_SOFTMAX_H_
