#ifndef INFINI_OPS_OPERATORS_SILU_AND_MUL_H_
#define INFINI_OPS_OPERATORS_SILU_AND_MUL_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API SiluAndMul;

template <>
struct Arguments<SiluAndMul> {
  Tensor input;
  Tensor out;

  static constexpr const char* kName = "silu_and_mul";
  static constexpr const char* kDoc = R"(Computes out = silu(input[..., :D]) * input[..., D:].

input is [..., 2 * D] and out is [..., D], in one floating-point dtype.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class SiluAndMul : public Operator<SiluAndMul> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input) {
    Tensor::Shape shape = input.shape();
    if (!shape.empty()) shape.back() /= 2;
    return detail::EmptyLike(input, shape);
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SILU_AND_MUL_H_
