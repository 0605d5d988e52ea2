#ifndef INFINI_OPS_OPS_NORM_H_
#define INFINI_OPS_OPS_NORM_H_

#include <optional>

#include "infini/ops/operators/fused_add_rms_norm.h"
#include "infini/ops/operators/layer_norm.h"
#include "infini/ops/operators/rms_norm.h"

namespace infini::ops {

/// For each row x, less its mean if `centered`: out = x / sqrt(mean(x²) + eps) · weight + bias.
///
/// The tensors of rows have one float dtype and one shape, `[..., D]`, with the leading dimensions
/// merged (see `MergeDimensions`). An output may be exactly `input` or `residual->addend`.
struct NormProblem {
  /// With it, x is `input + addend` rounded to their dtype, and is written to `sum`.
  struct Residual {
    Tensor addend;
    Tensor sum;
  };

  Tensor input;
  Tensor out;
  /// Never with `centered`.
  std::optional<Residual> residual;
  /// `[D]`, each of any float dtype. There is a bias only with `centered`.
  std::optional<Tensor> weight;
  std::optional<Tensor> bias;
  double eps;
  bool centered;

  bool empty() const { return out.numel() == 0; }
};

NormProblem Check(const Arguments<RmsNorm>& args);
NormProblem Check(const Arguments<FusedAddRmsNorm>& args);
NormProblem Check(const Arguments<LayerNorm>& args);

/// The checks that all share, and the merging of dimensions.
void CheckAndMerge(NormProblem& problem, const char* eps_name = "eps");

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_NORM_H_
