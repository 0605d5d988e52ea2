#ifndef INFINI_OPS_DEPRECATED_NORM_H_
#define INFINI_OPS_DEPRECATED_NORM_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API AddRmsNorm;

template <>
struct Arguments<AddRmsNorm> {
  Tensor input;
  Tensor residual;
  Tensor weight;
  std::optional<double> eps;
  Tensor out;
  Tensor residual_out;

  static constexpr const char* kName = "add_rms_norm";
  static constexpr const char* kDoc = R"(Deprecated: use fused_add_rms_norm.

residual_out becomes input + residual, rounded to their dtype, and out becomes rms_norm of that.
eps defaults to 1e-6. Each output may be one of the two inputs.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("residual", &Arguments::residual, Aliasing::kInPlace),
      Input("weight", &Arguments::weight),
      Attribute("eps", &Arguments::eps),
      Output("out", &Arguments::out),
      Output("residual_out", &Arguments::residual_out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::residual, &Arguments::weight,
                         &Arguments::out, &Arguments::residual_out>,
               Signature<&Arguments::input, &Arguments::residual, &Arguments::weight,
                         &Arguments::eps, &Arguments::out, &Arguments::residual_out>>;
};

class AddRmsNorm : public Operator<AddRmsNorm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_NORM_H_
