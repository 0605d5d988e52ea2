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
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("weight", &Arguments::weight),
      Input("bias", &Arguments::bias),
      Attribute("eps", &Arguments::eps),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::weight, &Arguments::bias,
                                        &Arguments::eps, &Arguments::out>>;
};

class LayerNorm : public Operator<LayerNorm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_LAYER_NORM_H_
