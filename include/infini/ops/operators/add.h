#ifndef INFINI_OPS_OPERATORS_ADD_H_
#define INFINI_OPS_OPERATORS_ADD_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Add;

template <>
struct Arguments<Add> {
  Tensor input;
  TensorOr<double> other;
  double alpha = 1;
  Tensor out;

  static constexpr const char* kName = "add";
  static constexpr const char* kDoc = R"(Computes out = input + alpha * other.

The inputs broadcast as in NumPy, and out has the broadcast shape. All three share one
numeric dtype, but other may also be a number. Integers wrap, and need whole numbers.
out may be either input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Required(Input("other", &Arguments::other, Aliasing::kInPlace)),
      Attribute("alpha", &Arguments::alpha),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::other, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::other, &Arguments::alpha, &Arguments::out>>;
};

class Add : public Operator<Add> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const TensorOr<double>& other,
                               double /*alpha*/ = 1) {
    if (!other.tensor) return detail::EmptyLike(input, input.shape());
    return detail::EmptyLike(input, BroadcastShapes(input.shape(), other.tensor->shape()));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_ADD_H_
