#ifndef INFINI_OPS_BACKENDS_CPU_OPS_SAMPLING_SETTINGS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_SAMPLING_SETTINGS_H_

// The part of sampling that reads and writes single elements of any dtype.

#include <cstdint>

#include "ops/sampling.h"

namespace infini::ops::cpu {

/// What one row of the output is drawn with.
struct RowSettings {
  std::int64_t logits_row;
  std::int64_t top_k;
  double top_p;
  double temperature;
  /// In [0, 1).
  double uniform;
};

/// Refuses an index or a temperature that is out of range.
RowSettings SettingsOf(const SamplingProblem& problem, std::int64_t row);

void WriteToken(const Tensor& out, std::int64_t row, std::int64_t token);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_SAMPLING_SETTINGS_H_
