#ifndef INFINI_OPS_OPERATORS_MUL_H_
#define INFINI_OPS_OPERATORS_MUL_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Mul;

template <>
struct Arguments<Mul> {
  Tensor input;
  TensorOr<double> other;
  Tensor out;

  static constexpr const char* kName = "mul";
  static constexpr const char* kDoc = R"(Computes out = input * other.

The inputs broadcast as in NumPy, and out has the broadcast shape. All three share one
numeric dtype, but other may also be a number. Integers wrap, and need a whole number.
out may be either input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Required(Input("other", &Arguments::other, Aliasing::kInPlace)),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::other, &Arguments::out>>;
};

class Mul : public Operator<Mul> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const TensorOr<double>& other) {
    if (!other.tensor) return detail::EmptyLike(input, input.shape());
    return detail::EmptyLike(input, BroadcastShapes(input.shape(), other.tensor->shape()));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MUL_H_
