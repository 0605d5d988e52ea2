#include <acl/acl.h>
#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_addmm.h>
#include <aclnnop/aclnn_baddbmm.h>
#include <aclnnop/aclnn_batch_matmul.h>
#include <aclnnop/aclnn_mm.h>
#include <aclnnop/aclnn_mul.h>
#include <aclnnop/aclnn_zero.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "backends/ascend/launch.h"
#include "backends/ascend/operators.h"
#include "backends/ascend/staging.h"
#include "backends/common/gemm.h"

namespace infini::ops::ascend {
namespace {

/// The `cubeMathType` that keeps all of float32's bits.
constexpr std::int8_t kKeepDtype = 0;
constexpr std::size_t kMaxProductRank = 3;

/// Only an Atlas A2 or A3 keeps a product of halves in float32 until it has added C.
bool AddsBeforeRounding() {
  const char* name = aclrtGetSocName();
  RequireCreated(name, "aclrtGetSocName");
  const std::string_view chip = name;
  // A bare "Ascend910B" is older than the A2.
  return (chip.starts_with("Ascend910B") && chip != "Ascend910B") ||
         chip.starts_with("Ascend910_93");
}

/// aclnn rounds to the tensors' dtype after each step, so halves that need more than one go through
/// float32.
DataType WorkingDtype(const GemmProblem& problem) {
  if (problem.y.dtype() == DataType::kFloat32) return DataType::kFloat32;
  const bool is_one_step = problem.alpha == 1 && problem.activation == Activation::kNone &&
                           (!problem.reads_c() || (problem.beta == 1 && AddsBeforeRounding()));
  return is_one_step ? problem.y.dtype() : DataType::kFloat32;
}

/// aclnn would copy a matrix once for each time that a stride of 0 repeats it. It takes a batch of
/// one in its place for b, though not for a.
Tensor WithoutRepeatedBatch(const Tensor& b) {
  Tensor::Shape shape = b.shape();
  if (b.ndim() == kMaxProductRank && b.stride(0) == 0) shape.front() = 1;
  return b.View(shape, b.strides());
}

/// `aclnnAddmm` and `aclnnBaddbmm` drop a term with such a scalar.
bool CountsAsZero(float scalar) {
  return std::abs(scalar) <= std::numeric_limits<float>::epsilon();
}

void Multiply(const Tensor& a, const Tensor& b, float alpha, const Tensor& product,
              Workspace& workspace) {
  if (a.size(-1) == 0) return INFINI_OPS_LAUNCH(aclnnInplaceZero, workspace, product);
  if (product.ndim() == 2) {
    INFINI_OPS_LAUNCH(aclnnMm, workspace, a, b, product, kKeepDtype);
  } else {
    INFINI_OPS_LAUNCH(aclnnBatchMatMul, workspace, a, b, product, kKeepDtype);
  }
  if (alpha != 1) INFINI_OPS_LAUNCH(aclnnMuls, workspace, product, AclScalar(alpha), product);
}

void MultiplyAndAdd(const Tensor& a, const Tensor& b, const Tensor& c, float alpha, float beta,
                    const Tensor& y, Workspace& workspace) {
  if (CountsAsZero(alpha) || CountsAsZero(beta)) {
    const Tensor product = workspace.TakeTensor(y.shape(), y.dtype());  // Not y, which may be c.
    Multiply(a, b, alpha, product, workspace);
    INFINI_OPS_LAUNCH(aclnnAdd, workspace, product, c, AclScalar(beta), y);
  } else if (y.ndim() == 2) {
    INFINI_OPS_LAUNCH(aclnnAddmm, workspace, c, a, b, AclScalar(beta), AclScalar(alpha), y,
                      kKeepDtype);
  } else {
    INFINI_OPS_LAUNCH(aclnnBaddbmm, workspace, c, a, b, AclScalar(beta), AclScalar(alpha), y,
                      kKeepDtype);
  }
}

}  // namespace

void Run(const GemmProblem& problem, const Handle& handle) {
  Workspace workspace(problem.y.device(), handle);
  const auto alpha = static_cast<float>(problem.alpha);
  const auto beta = static_cast<float>(problem.beta);
  const DataType dtype = WorkingDtype(problem);
  // Of the products, only `aclnnBaddbmm` is documented to take a strided output.
  const bool stages_y = problem.y.dtype() != dtype || !problem.y.IsContiguous();
  const Tensor result = stages_y ? workspace.TakeTensor(problem.y.shape(), dtype) : problem.y;
  const std::array tensors{
      Readable(problem.a, dtype, kAclnn, workspace), Readable(problem.b, dtype, kAclnn, workspace),
      problem.reads_c() ? Readable(problem.c, dtype, kAclnn, workspace) : problem.c, result};

  const auto gemm = [&](const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& y) {
    if (!problem.reads_c()) return Multiply(a, WithoutRepeatedBatch(b), alpha, y, workspace);
    MultiplyAndAdd(a, WithoutRepeatedBatch(b), accelerator::WithoutRepeats(c), alpha, beta, y,
                   workspace);
  };
  ForEachSlice(kMaxProductRank, tensors, gemm);
  accelerator::ActivateInSecondStep(problem.activation, result, workspace);
  if (stages_y) accelerator::Copy(result, problem.y, workspace);
}

}  // namespace infini::ops::ascend
