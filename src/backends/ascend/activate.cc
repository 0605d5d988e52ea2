// GELU as x·Φ(x), from aclnn's element-wise operators in float32. Neither form of Φ here cancels at
// negative x, as 1 + erf and 1 + tanh do in `aclnnGeluV2`.

#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_div.h>
#include <aclnnop/aclnn_erfc.h>
#include <aclnnop/aclnn_exp.h>
#include <aclnnop/aclnn_mul.h>
#include <aclnnop/aclnn_threshold.h>

#include <array>
#include <numbers>

#include "backends/ascend/launch.h"
#include "backends/ascend/staging.h"

namespace infini::ops {
namespace ascend {
namespace {

/// Φ(x) = erfc(-x/√2) / 2.
void NormalDistribution(const Tensor& x, const Tensor& out, Workspace& workspace) {
  INFINI_OPS_LAUNCH(aclnnMuls, workspace, x, AclScalar(-std::numbers::sqrt2_v<float> / 2), out);
  INFINI_OPS_LAUNCH(aclnnErfc, workspace, out, out);
  INFINI_OPS_LAUNCH(aclnnMuls, workspace, out, AclScalar(0.5F), out);
}

/// 1 / Φ(x) = 1 + exp(-2u), with u = sqrt(2/π)·(x + 0.044715·x³).
void ReciprocalOfTanhDistribution(const Tensor& x, const Tensor& out, Workspace& workspace) {
  constexpr double kSlope = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr auto kLinear = static_cast<float>(kSlope);
  constexpr auto kCubic = static_cast<float>(kSlope * 0.044715);
  INFINI_OPS_LAUNCH(aclnnMul, workspace, x, x, out);
  INFINI_OPS_LAUNCH(aclnnMuls, workspace, out, AclScalar(kCubic), out);
  INFINI_OPS_LAUNCH(aclnnAdds, workspace, out, AclScalar(kLinear), AclScalar(1.0F), out);
  INFINI_OPS_LAUNCH(aclnnMul, workspace, out, x, out);
  INFINI_OPS_LAUNCH(aclnnExp, workspace, out, out);
  INFINI_OPS_LAUNCH(aclnnAdds, workspace, out, AclScalar(1.0F), AclScalar(1.0F), out);
}

}  // namespace
}  // namespace ascend

/// Only the two forms of GELU.
void accelerator::Activate(Activation activation, const Tensor& input, const Tensor& out,
                           Workspace& workspace) {
  using ascend::AclScalar;
  const auto scratch = [&] { return workspace.TakeTensor(out.shape(), DataType::kFloat32); };
  const std::array tensors{Readable(input, DataType::kFloat32, ascend::kAclnn, workspace),
                           scratch(), scratch(), out};
  const auto gelu = [&](const Tensor& x, const Tensor& kept, const Tensor& phi, const Tensor& y) {
    // From here down the result is under 1e-31 in size. It counts as 0, so -infinity gives no NaN.
    constexpr float kReach = -12;
    INFINI_OPS_LAUNCH(aclnnThreshold, workspace, x, AclScalar(kReach), AclScalar(0.0F), kept);
    if (activation == Activation::kGelu) {
      ascend::NormalDistribution(x, phi, workspace);
      INFINI_OPS_LAUNCH(aclnnMul, workspace, kept, phi, y);
    } else {
      ascend::ReciprocalOfTanhDistribution(x, phi, workspace);
      INFINI_OPS_LAUNCH(aclnnDiv, workspace, kept, phi, y);
    }
  };
  ForEachSlice(ascend::kMaxElementwiseRank, tensors, gelu);
}

}  // namespace infini::ops
