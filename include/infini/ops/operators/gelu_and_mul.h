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
  static constexpr const char* kDoc = R"(Computes out = gelu(input[..., :D]) * input[..., D:].

input is [..., 2 * D] and out is [..., D], in one floating-point dtype. approximate is "none"
or "tanh", as for gelu.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Attribute("approximate", &Arguments::approximate),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::approximate, &Arguments::out>>;
};

class GeluAndMul : public Operator<GeluAndMul> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const std::string& /*approximate*/) {
    Tensor::Shape shape = input.shape();
    if (!shape.empty()) shape.back() /= 2;
    return detail::EmptyLike(input, shape);
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_GELU_AND_MUL_H_
