#include <aclnnop/aclnn_gelu_v2.h>

#include <array>
#include <cstdint>

#include "backends/ascend/launch.h"
#include "backends/ascend/staging.h"

namespace infini::ops::accelerator {

/// Only the two forms of GELU.
void Activate(Activation activation, const Tensor& input, const Tensor& out, Workspace& workspace) {
  const Tensor readable = Readable(input, input.dtype(), ascend::kAclnn, workspace);
  const std::int64_t approximate = activation == Activation::kGeluTanh ? 1 : 0;
  const auto gelu = [&](const Tensor& x, const Tensor& y) {
    // Not `aclnnGelu`, which has only the tanh form.
    INFINI_OPS_LAUNCH(aclnnGeluV2, workspace, x, approximate, y);
  };
  ForEachSlice(ascend::kMaxElementwiseRank, std::array{readable, out}, gelu);
}

}  // namespace infini::ops::accelerator
