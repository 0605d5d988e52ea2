#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_mul.h>

#include <array>
#include <cstdint>

#include "backends/ascend/launch.h"
#include "backends/ascend/operators.h"
#include "backends/ascend/staging.h"

namespace infini::ops::ascend {
namespace {

/// Alpha wrapped into the range of the signed integers that aclnn sees.
std::int64_t SignedAlpha(const AddProblem& problem) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * problem.out.element_size() - 1);
  const std::uint64_t alpha = problem.integer_alpha;
  return static_cast<std::int64_t>((alpha & (sign - 1)) - (alpha & sign));
}

Tensor Scaled(const Tensor& tensor, const AclScalar& factor, Workspace& workspace) {
  const Tensor scaled = workspace.TakeTensor(tensor.shape(), tensor.dtype());
  INFINI_OPS_LAUNCH(aclnnMuls, workspace, tensor, factor, scaled);
  return scaled;
}

}  // namespace

void Run(const AddProblem& problem, const Handle& handle) {
  Workspace workspace(problem.out.device(), handle);
  const DataType dtype = problem.out.dtype();
  // `aclnnAdd` rounds `alpha * other` to the wider dtype of its inputs, so halves need a wide one.
  const bool widens = problem.alpha != 1 && ReducedFloatTypes::Contains(dtype);
  const std::array tensors{
      Readable(problem.input, dtype, kAclnn, workspace),
      Readable(problem.other, widens ? DataType::kFloat32 : dtype, kAclnn, workspace), problem.out};

  const auto add = [&](const Tensor& input, const Tensor& repeated, const Tensor& out) {
    Tensor other = accelerator::WithoutRepeats(repeated);
    if (other.dtype() == DataType::kFloat32) {
      const auto alpha = static_cast<float>(problem.alpha);
      return INFINI_OPS_LAUNCH(aclnnAdd, workspace, input, other, AclScalar(alpha), out);
    }
    // `aclnnAdd` may read alpha as a float, which is too narrow for integers and float64.
    if (problem.alpha != 1) {
      other = dtype == DataType::kFloat64
                  ? Scaled(other, AclScalar(problem.alpha), workspace)
                  : Scaled(other, AclScalar(SignedAlpha(problem)), workspace);
    }
    INFINI_OPS_LAUNCH(aclnnAdd, workspace, input, other, AclScalar(std::int64_t{1}), out);
  };
  ForEachSlice(kMaxElementwiseRank, tensors, add);
}

}  // namespace infini::ops::ascend
