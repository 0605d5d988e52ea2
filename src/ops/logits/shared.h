#ifndef INFINI_OPS_OPS_LOGITS_SHARED_H_
#define INFINI_OPS_OPS_LOGITS_SHARED_H_

// What the checks of the operators on logits share.

#include <cstdint>

#include "core/checks.h"
#include "ops/logits.h"
#include "ops/logits_math.h"
#include "ops/sampling/shared.h"

namespace infini::ops {

inline void RequireLogits(const Tensor& logits) {
  RequireFloat({"logits", logits});
  RequireRank({"logits", logits}, 2);
}

/// A setting of each row of `logits`, and the values that it may have.
struct SettingRule {
  const char* name;
  bool (*allows)(double value);
  const char* expected;

  /// Leaves `setting` as it is if the argument was not given.
  void Set(PerRow<double>& setting, const TensorOr<double>& argument, const Tensor& logits) const {
    SetPerRow(setting, name, argument, logits.View({logits.size(0)}, {0}));
    if (!allows(setting.scalar)) RefuseValue(name, " is ", setting.scalar, "; expected ", expected);
  }

  void CheckValue(const PerRow<double>& setting, std::int64_t row) const {
    const double value = setting.OnHost(row);
    if (!allows(value)) RefuseValue(name, "[", row, "] is ", value, "; expected ", expected);
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_LOGITS_SHARED_H_
