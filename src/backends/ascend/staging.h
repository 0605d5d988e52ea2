#ifndef INFINI_OPS_BACKENDS_ASCEND_STAGING_H_
#define INFINI_OPS_BACKENDS_ASCEND_STAGING_H_

// The ways around the two limits of an aclnn tensor: its rank, and strides that are not negative.

#include <algorithm>
#include <cstddef>

#include "backends/common/slices.h"
#include "backends/common/staging.h"

namespace infini::ops::ascend {

using accelerator::ForEachSlice;

inline constexpr std::size_t kMaxElementwiseRank = 8;

inline bool RunsForwards(const Tensor& tensor) {
  return std::ranges::all_of(tensor.strides(), [](Tensor::Stride stride) { return stride >= 0; });
}

inline constexpr accelerator::Reader kAclnn{RunsForwards};

}  // namespace infini::ops::ascend

#endif  // INFINI_OPS_BACKENDS_ASCEND_STAGING_H_
