#ifndef INFINI_OPS_OPS_CUTLASS_SCALED_MM_H_
#define INFINI_OPS_OPS_CUTLASS_SCALED_MM_H_

#include <cstdint>
#include <optional>

#include "core/layout.h"
#include "infini/ops/operators/cutlass_scaled_mm.h"

namespace infini::ops {

/// `out = (float(a @ b) · row_scales) · column_scales + bias`. The integer product is exact, and
/// each step after it is rounded to float32, so every back end gives the same bits.
struct ScaledProductProblem {
  /// With more, a sum of products of -128 would pass int32.
  static constexpr std::int64_t kLargestK = (std::int64_t{1} << 17U) - 1;

  /// `[M, K]` and `[K, N]`, of int8.
  Tensor a;
  Tensor b;
  /// `[M]` and `[N]` of float32, with stride 0 for a single scale.
  Tensor row_scales;
  Tensor column_scales;
  /// `[N]`, of the dtype of `out`.
  std::optional<Tensor> bias;
  /// `[M, N]`, of `ModelTypes`.
  Tensor out;

  std::int64_t m() const { return Extent(out, 0); }
  std::int64_t n() const { return Extent(out, 1); }
  std::int64_t k() const { return Extent(a, 1); }
  bool empty() const { return out.numel() == 0; }
};

ScaledProductProblem Check(const Arguments<CutlassScaledMm>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CUTLASS_SCALED_MM_H_
