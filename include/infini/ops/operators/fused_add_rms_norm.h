#ifndef INFINI_OPS_OPERATORS_FUSED_ADD_RMS_NORM_H_
#define INFINI_OPS_OPERATORS_FUSED_ADD_RMS_NORM_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API FusedAddRmsNorm;

template <>
struct Arguments<FusedAddRmsNorm> {
  Tensor input;
  Tensor residual;
  std::optional<Tensor> weight;
  double epsilon = 0;

  static constexpr const char* kName = "fused_add_rms_norm";
  static constexpr const char* kDoc = R"(Adds input to residual and normalises the sum, in place.

residual becomes input + residual, rounded to their dtype, and input becomes rms_norm of that.
They share their shape, [..., D], and a floating-point dtype; weight is [D], of any such dtype,
or None for ones.)";

  static constexpr std::tuple kFields{
      InOut("input", &Arguments::input),
      InOut("residual", &Arguments::residual),
      Input("weight", &Arguments::weight),
      Attribute("epsilon", &Arguments::epsilon),
  };

  using Signatures = TypeList<
      Signature<&Arguments::input, &Arguments::residual, &Arguments::weight, &Arguments::epsilon>>;
};

class FusedAddRmsNorm : public Operator<FusedAddRmsNorm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_FUSED_ADD_RMS_NORM_H_
