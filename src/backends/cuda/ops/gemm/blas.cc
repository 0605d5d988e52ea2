#include <tuple>

#include "backends/common/per_device.h"
#include "backends/cuda/ops/gemm/product.h"
#include "backends/cuda/ops/gemm/providers.h"

namespace infini::ops::cuda {
namespace {

struct BlasHandle {
  BlasHandle() {
    const SetUpDuringCapture set_up;
    INFINI_OPS_CALL_BLAS(Create, &handle);
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
    // It never changes: TF32 is asked for by each product's compute type.
    INFINI_OPS_CALL_BLAS(SetMathMode, handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
#endif
  }

  INFINI_OPS_BLAS(Handle_t) handle = nullptr;
};

template <class... Arguments>
void BatchedGemm(const Arguments&... arguments) {
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
  CheckBlas(cublasGemmStridedBatchedEx_64(arguments...), "GemmStridedBatchedEx");
#else
  INFINI_OPS_CALL_BLAS(GemmStridedBatchedEx, arguments...);
#endif
}

}  // namespace

void AccumulateWithBlas(const BlasProduct& product, accelerator::Workspace& workspace) {
  const auto handle = accelerator::PerDevice<BlasHandle>::Get(workspace.device().index()).handle;
  INFINI_OPS_CALL_BLAS(SetStream, handle, static_cast<Stream>(workspace.stream()));
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
  // After the stream, which resets it. Without one, cuBLAS would add allocations to a graph.
  const std::size_t bytes = workspace.Affordable(kBlasWorkspaceBytes);
  INFINI_OPS_CALL_BLAS(SetWorkspace, handle, workspace.Borrow(bytes), bytes);
#endif

  const auto [left, right, result] = std::tie(product.left, product.right, product.result);
  const BlasScalar alpha(product.alpha, result.dtype);
  const BlasScalar beta(product.beta, result.dtype);
  const auto number = [](std::int64_t value) { return static_cast<Vendor::BlasInt>(value); };
  // A lone matrix has no stride, but not every library is known to overlook a 0 there.
  const auto stride = [&](const BlasMatrix& matrix, std::int64_t lines) {
    return product.batch_count > 1 ? matrix.batch_stride : matrix.leading_dimension * lines;
  };
  BatchedGemm(
      handle, left.Operation(), right.Operation(), number(product.rows), number(product.columns),
      number(product.depth), alpha.get(), left.data, left.BlasDtype(),
      number(left.leading_dimension), stride(left, left.transposed ? product.rows : product.depth),
      right.data, right.BlasDtype(), number(right.leading_dimension),
      stride(right, right.transposed ? product.depth : product.columns), beta.get(), result.data,
      result.BlasDtype(), number(result.leading_dimension), stride(result, product.columns),
      number(product.batch_count), product.ComputeType(), Vendor::kAlgorithm);
}

void RunBlasGemm(const GemmProblem& problem, const Handle& handle) {
  RunGemm(problem, handle, {AccumulateWithBlas, nullptr});
}

}  // namespace infini::ops::cuda
