// Turns any Gemm into products that a column-major BLAS takes.

#include <algorithm>
#include <array>
#include <limits>

#include "backends/common/gemm.h"
#include "backends/common/slices.h"
#include "backends/common/staging.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/ops/gemm/product.h"
#include "backends/cuda/quantised/product.h"

namespace infini::ops::cuda {
namespace {

using accelerator::MatrixLayout;
using accelerator::Workspace;

// cuBLASLt counts batches in an int, and some kernels put them on a grid's z axis.
constexpr std::int64_t kLargestBatch = 65535;

std::optional<MatrixLayout> LayoutForBlas(const Tensor& tensor) {
  const auto layout = accelerator::MatrixLayoutOf(tensor);
  if (layout && layout->pitch > std::numeric_limits<Vendor::BlasInt>::max()) return std::nullopt;
  return layout;
}

bool HasRowsForBlas(const Tensor& tensor) {
  const auto layout = LayoutForBlas(tensor);
  return layout && !layout->lines_are_columns;
}

constexpr accelerator::Reader kFactor{
    [](const Tensor& factor) { return LayoutForBlas(factor).has_value(); }, 2};
constexpr accelerator::Reader kRepeatedRow{[](const Tensor& c) { return c.stride(-1) == 1; }, 1};

/// How many matrices along the last batch dimension one call can take.
std::int64_t BatchPerCall(const GemmProblem& problem) {
  if (problem.batch_rank() == 0) return 1;
  const std::int64_t least_stride = Vendor::kBlasRepeatsMatrices ? 0 : 1;
  const std::int64_t result_span = (problem.m() - 1) * problem.y.stride(-2) + problem.n();
  const bool strided = problem.a.stride(-3) >= least_stride &&
                       problem.b.stride(-3) >= least_stride && problem.c.stride(-3) >= 0 &&
                       (Vendor::kBlasInterleavesResults || problem.y.stride(-3) >= result_span);
  return strided ? std::min(Extent(problem.y, -3), kLargestBatch) : 1;
}

/// The matrices of one batch dimension, or none, from `first` on. A row-major matrix, read as
/// column-major, is its transpose.
BlasMatrix MatricesOf(const Tensor& batch, std::int64_t first, std::int64_t count) {
  // Only an addend can lack a layout, by repeating one row.
  const MatrixLayout layout = LayoutForBlas(batch).value_or(MatrixLayout{false, 0});
  return {(first == 0 ? batch : batch[first]).data_as<void>(), batch.dtype(),
          layout.lines_are_columns, layout.pitch, count > 1 ? batch.stride(0) : 0};
}

/// Calls `run` on each product until it returns false, and says whether it never did.
template <class Run>
bool ForEachProduct(const GemmProblem& problem, const Run& run) {
  const std::int64_t per_call = BatchPerCall(problem);
  const std::int64_t size = problem.batch_rank() == 0 ? 1 : Extent(problem.y, -3);
  bool goes_on = true;
  const auto run_batch = [&](const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& y) {
    for (std::int64_t first = 0; goes_on && first < size; first += per_call) {
      const std::int64_t count = std::min(per_call, size - first);
      const auto matrices = [&](const Tensor& batch) { return MatricesOf(batch, first, count); };
      goes_on = run(BlasProduct{matrices(b), matrices(a), matrices(c), matrices(y), problem.n(),
                                problem.m(), problem.k(), count, problem.alpha, problem.beta,
                                problem.activation == Activation::kGeluTanh});
    }
  };
  accelerator::ForEachSlice(3, std::array{problem.a, problem.b, problem.c, problem.y}, run_batch);
  return goes_on;
}

/// Has the library do all of the problem as it writes y. If it gives up, some of y may have been
/// written, so a c that is y is not tried.
bool TryFused(GemmProblem problem, const BlasLibrary& library, Workspace& workspace) {
  if (!library.try_fused) return false;
  Tensor& c = problem.c;
  if (problem.reads_c() && (c.data() == problem.y.data() || c.dtype() != problem.y.dtype()))
    return false;
  if (!problem.reads_c()) {
    c = problem.y;
  } else if (c.stride(-2) == 0) {
    // A row that is strided or all one value is short enough to spell out.
    c = Readable(c, c.dtype(), kRepeatedRow, workspace);
  } else if (!HasRowsForBlas(c)) {
    return false;
  }
  return ForEachProduct(
      problem, [&](const BlasProduct& product) { return library.try_fused(product, workspace); });
}

/// All of the problem but its activation.
void MultiplyAndAdd(GemmProblem problem, const BlasLibrary& library, Workspace& workspace) {
  problem.activation = Activation::kNone;
  if (problem.reads_c()) {
    if (TryFused(problem, library, workspace)) return;
    // With c in y, beta adds it before the product is rounded. Not so a beta of exactly 1, for
    // which cuBLAS has kernels that add the rounded product to memory; then it subtracts -c
    // instead.
    const bool negates = problem.beta == 1 && ReducedFloatTypes::Contains(problem.y.dtype());
    if (problem.c.data() != problem.y.data() || negates)
      ScaledCopy(negates ? -1 : 1, problem.c, problem.y, workspace.stream());
    if (negates) problem.beta = -1;
  } else if (!Vendor::kBlasIgnoresResultAtBetaZero) {
    ScaledCopy(0, problem.y, problem.y, workspace.stream());
  }
  problem.c = problem.y;
  ForEachProduct(problem, [&](const BlasProduct& product) {
    library.accumulate(product, workspace);
    return true;
  });
}

/// For a problem whose factors and y the library takes as they are.
void Multiply(const GemmProblem& problem, const BlasLibrary& library, Workspace& workspace) {
  if (library.fuses_gelu && TryFused(problem, library, workspace)) return;
  MultiplyAndAdd(problem, library, workspace);
  ActivateInSecondStep(problem.activation, problem.y, workspace);
}

/// For a problem of any layouts, whose y may be wider than its c.
void StageAndMultiply(const GemmProblem& original, const BlasLibrary& library,
                      Workspace& workspace) {
  if (original.k() == 0) {
    ScaledCopy(original.beta, original.c, original.y, workspace.stream());
    return ActivateInSecondStep(original.activation, original.y, workspace);
  }

  const bool by_columns = !HasRowsForBlas(original.y) && LayoutForBlas(original.y);
  GemmProblem problem = by_columns ? original.Transpose() : original;
  const Tensor y = problem.y;
  const auto dtypes = Vendor::DtypesForBlas({problem.a.dtype(), y.dtype()});
  problem.a = Readable(problem.a, dtypes.factors, kFactor, workspace);
  problem.b = Readable(problem.b, dtypes.factors, kFactor, workspace);
  if (dtypes.result == y.dtype() && HasRowsForBlas(y)) return Multiply(problem, library, workspace);

  problem.y = workspace.TakeTensor(y.shape(), dtypes.result);
  Multiply(problem, library, workspace);
  accelerator::Copy(problem.y, y, workspace);
}

/// Whether a 16-bit y would be rounded before its activation. ReLU commutes with rounding.
bool WouldRoundTwice(const GemmProblem& problem, const BlasLibrary& library) {
  return ReducedFloatTypes::Contains(problem.y.dtype()) && !library.fuses_gelu &&
         problem.activation != Activation::kNone && problem.activation != Activation::kRelu;
}

}  // namespace

void MultiplyFloats(const GemmProblem& problem, const BlasLibrary& library, Workspace& workspace) {
  const Workspace::Scope scope(workspace);
  if (!WouldRoundTwice(problem, library)) return StageAndMultiply(problem, library, workspace);
  GemmProblem wide = problem;
  wide.y = workspace.TakeTensor(problem.y.shape(), DataType::kFloat32);
  StageAndMultiply(wide, library, workspace);
  accelerator::Copy(wide.y, problem.y, workspace);
}

void RunGemm(const GemmProblem& problem, const Handle& handle, const BlasLibrary& library) {
  Workspace workspace(problem.y.device(), handle);
  const bool reads_pack = problem.opaque_b && problem.k() > 0;
  (reads_pack ? MultiplyByPack : MultiplyFloats)(problem, library, workspace);
}

}  // namespace infini::ops::cuda
