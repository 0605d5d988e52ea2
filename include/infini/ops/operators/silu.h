#ifndef INFINI_OPS_OPERATORS_SILU_H_
#define INFINI_OPS_OPERATORS_SILU_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Silu;

template <>
struct Arguments<Silu> {
  Tensor input;
  Tensor out;

  static constexpr const char* kName = "silu";
  static constexpr const char* kDoc = R"(Computes out = input / (1 + exp(-input)).

input and out share their shape and a floating-point dtype. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class Silu : public Operator<Silu> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SILU_H_
