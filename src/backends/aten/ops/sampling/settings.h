#ifndef INFINI_OPS_BACKENDS_ATEN_OPS_SAMPLING_SETTINGS_H_
#define INFINI_OPS_BACKENDS_ATEN_OPS_SAMPLING_SETTINGS_H_

#include <ATen/core/Tensor.h>

#include "ops/sampling.h"

namespace infini::ops::aten {

/// Each is `[B, 1]` or `[1, 1]`.
struct RowSettings {
  /// int64, from 1 to V.
  at::Tensor top_k;
  at::Tensor top_p;
  at::Tensor temperature;
  /// The row's `UniformDraw`, which may have been rounded up to 1. Absent with a quantile.
  at::Tensor uniform;
};

/// On the device of `logits`, which are `[B, V]`, and with the floats in their dtype.
RowSettings SettingsOf(const SamplingProblem& problem, const at::Tensor& logits);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_OPS_SAMPLING_SETTINGS_H_
