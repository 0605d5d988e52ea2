// Gemm in steps: the product, its sum with C, and the activation. Between them it stays in float32.

#include "backends/common/gemm.h"
#include "backends/cambricon/op_tensor.h"
#include "backends/cambricon/operators.h"
#include "backends/cambricon/ops/gemm/matmul.h"
#include "backends/cambricon/status.h"
#include "backends/common/staging.h"

namespace infini::ops::cambricon {
namespace {

using accelerator::MatrixLayoutOf;
using accelerator::Workspace;

Tensor Zeros(const Tensor::Shape& shape, Workspace& workspace) {
  Tensor zero = workspace.TakeTensor({}, DataType::kFloat32);
  INFINI_OPS_MLU_CALL(cnrtMemsetAsync, zero.data(), 0, zero.element_size(),
                      static_cast<cnrtQueue_t>(workspace.stream()));
  return BroadcastTo(zero, shape);
}

/// Y itself, unless CNNL can't write its layout, or the sum with C needs Y's values or more bits.
Tensor PlaceForProduct(const GemmProblem& problem, Workspace& workspace) {
  const Tensor& y = problem.y;
  if (!problem.reads_c()) return MatrixLayoutOf(y) ? y : workspace.TakeTensor(y.shape(), y.dtype());
  if (y.dtype() == DataType::kFloat32 && y.IsContiguous() && y.data() != problem.c.data()) return y;
  return workspace.TakeTensor(y.shape(), DataType::kFloat32);
}

Tensor Product(const GemmProblem& problem, Workspace& workspace) {
  if (problem.k() == 0) return Zeros(problem.y.shape(), workspace);
  const Tensor product = PlaceForProduct(problem, workspace);
  Multiply(static_cast<float>(problem.alpha), problem.a, problem.b, product, workspace);
  return product;
}

void Compute(const GemmProblem& problem, Workspace& workspace) {
  const Tensor product = Product(problem, workspace);
  if (problem.reads_c()) {
    AddScaled(product, static_cast<float>(problem.beta), problem.c, problem.y, workspace);
  } else if (product.data() != problem.y.data()) {
    accelerator::Copy(product, problem.y, workspace);
  }
  accelerator::ActivateInSecondStep(problem.activation, problem.y, workspace);
}

}  // namespace

void Run(const GemmProblem& problem, const Handle& handle) {
  const auto layout = MatrixLayoutOf(problem.y);
  if (layout && layout->lines_are_columns) return Run(problem.Transpose(), handle);

  Workspace workspace(problem.y.device(), handle);
  if (problem.activation == Activation::kNone || problem.y.dtype() == DataType::kFloat32) {
    return Compute(problem, workspace);
  }
  GemmProblem wide = problem;
  wide.y = workspace.TakeTensor(problem.y.shape(), DataType::kFloat32);
  Compute(wide, workspace);
  accelerator::Copy(wide.y, problem.y, workspace);
}

}  // namespace infini::ops::cambricon
