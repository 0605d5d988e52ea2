#ifndef INFINI_OPS_OPERATORS_MUL_H_
#define INFINI_OPS_OPERATORS_MUL_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Mul;

template <>
struct Arguments<Mul> {
  Tensor input;
  Tensor other;
  Tensor out;

  static constexpr const char* kName = "mul";
  static constexpr const char* kDoc = R"(Computes out = input * other.

The inputs broadcast as in NumPy, and out has the broadcast shape. All three share one
numeric dtype. Integers wrap. out may be either input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("other", &Arguments::other, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::other, &Arguments::out>>;
};

class Mul : public Operator<Mul> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const Tensor& other) {
    return detail::EmptyLike(input, BroadcastShapes(input.shape(), other.shape()));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MUL_H_
