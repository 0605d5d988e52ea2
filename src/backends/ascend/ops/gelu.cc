#include <aclnnop/aclnn_gelu_v2.h>

#include <array>
#include <cstdint>

#include "backends/ascend/launch.h"
#include "backends/ascend/operators.h"
#include "backends/ascend/staging.h"

namespace infini::ops::ascend {

void Run(const GeluProblem& problem, const Handle& handle) {
  Workspace workspace(problem.out.device(), handle);
  accelerator::Activate(problem.activation, problem.input, problem.out, workspace);
}

void RunAclnnGelu(const GeluProblem& problem, const Handle& handle) {
  Workspace workspace(problem.out.device(), handle);
  const Tensor input = Readable(problem.input, problem.input.dtype(), kAclnn, workspace);
  const std::int64_t approximate = problem.activation == Activation::kGeluTanh ? 1 : 0;
  const auto gelu = [&](const Tensor& x, const Tensor& y) {
    // Not `aclnnGelu`, which has only the tanh form.
    INFINI_OPS_LAUNCH(aclnnGeluV2, workspace, x, approximate, y);
  };
  ForEachSlice(kMaxElementwiseRank, std::array{input, problem.out}, gelu);
}

}  // namespace infini::ops::ascend
