#ifndef INFINI_OPS_OPERATORS_LAYER_NORM_H_
#define INFINI_OPS_OPERATORS_LAYER_NORM_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API LayerNorm;

template <>
struct Arguments<LayerNorm> {
  Tensor input;
  std::optional<Tensor> weight;
  std::optional<Tensor> bias;
  std::optional<double> eps;
  Tensor out;

  static constexpr const char* kName = "layer_norm";
  static constexpr const char* kDoc = R"(Normalises the last dimension to mean 0 and variance 1.

out = (input - mean) / sqrt(variance + eps) * weight + bias. input and out share their shape,
[..., D], and a floating-point dtype; weight and bias are [D], of any such dtype, or None. eps
defaults to 1e-5. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("weight", &Arguments::weight),
      Input("bias", &Arguments::bias),
      Attribute("eps", &Arguments::eps),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::weight, &Arguments::bias, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::weight, &Arguments::bias, &Arguments::eps,
                         &Arguments::out>>;
};

class LayerNorm : public Operator<LayerNorm> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const std::optional<Tensor>& /*weight*/,
                               const std::optional<Tensor>& /*bias*/,
                               std::optional<double> /*eps*/ = {}) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_LAYER_NORM_H_
