// cuBLASLt multiplies int8 into int32 sums in scratch, which a pass of ours then scales.

#include <algorithm>
#include <cstdint>
#include <limits>

#include "backends/cuda/ops/cutlass_scaled_mm/product.h"
#include "backends/cuda/ops/gemm/lt_plan.h"

namespace infini::ops::cuda {
namespace {

/// cuBLASLt needs 4 bytes for int8, and 16 for its fastest kernels.
constexpr std::int64_t kLineAlignment = 16;

/// `lines` is `[count, K]`. A single line's own stride means nothing.
BlasMatrix LinesAlongK(const Tensor& lines, bool transposed) {
  const std::int64_t pitch = lines.size(0) == 1 ? Extent(lines, 1) : lines.stride(0);
  return {lines.data_as<void>(), DataType::kInt8, transposed, pitch, 0};
}

bool AreAlignedLines(const Tensor& lines) {
  const std::int64_t pitch = LinesAlongK(lines, false).leading_dimension;
  return lines.stride(1) == 1 && pitch >= Extent(lines, 1) && pitch % kLineAlignment == 0 &&
         pitch <= std::numeric_limits<int>::max() &&
         reinterpret_cast<std::uintptr_t>(lines.data()) % kLineAlignment == 0;
}

ScaledProductProblem SomeRows(ScaledProductProblem problem, std::int64_t top, std::int64_t count) {
  for (Tensor* tensor : {&problem.a, &problem.row_scales, &problem.out}) {
    Tensor::Shape shape = tensor->shape();
    shape[0] = count;
    *tensor = tensor->View(shape, tensor->strides(), top * tensor->stride(0));
  }
  return problem;
}

}  // namespace

std::string_view ObjectToLtScaledProduct(const ScaledProductProblem& problem) {
  if (problem.k() == 0 || problem.k() % kLineAlignment != 0 || problem.n() % 4 != 0 ||
      problem.n() > std::numeric_limits<int>::max()) {
    return "it needs K to be a multiple of 16, and N one of 4 below 2^31";
  }
  if (!AreAlignedLines(problem.a) || !AreAlignedLines(problem.b.T())) {
    return "it needs contiguous rows in a and columns in b, each aligned to 16 bytes";
  }
  return {};
}

void RunLtScaledProduct(const ScaledProductProblem& problem, const Handle& handle) {
  // Rows go in passes, so that their sums take no more than 64 MiB.
  constexpr std::int64_t kMostSums = std::int64_t{1} << 24U;
  accelerator::Workspace workspace(problem.out.device(), handle);
  const std::int64_t pass = std::clamp<std::int64_t>(kMostSums / problem.n(), 1, problem.m());
  auto* const sums =
      static_cast<std::int32_t*>(workspace.Take(pass * problem.n() * sizeof(std::int32_t)));
  const BlasMatrix result{sums, DataType::kInt32, false, problem.n(), 0};
  for (std::int64_t top = 0; top < problem.m(); top += pass) {
    const ScaledProductProblem part = SomeRows(problem, top, std::min(pass, problem.m() - top));
    // For int8 the left side must be transposed, and the right not.
    const BlasProduct product{.left = LinesAlongK(part.b.T(), true),
                              .right = LinesAlongK(part.a, false),
                              .addend = result,
                              .result = result,
                              .rows = part.n(),
                              .columns = part.m(),
                              .depth = part.k(),
                              .batch_count = 1,
                              .alpha = 1,
                              .beta = 0,
                              .applies_gelu = false};
    if (TryLt(product, workspace)) {
      ScaleSums(part, sums, workspace.stream());
    } else {
      MultiplyScaled(part, workspace.stream());
    }
  }
}

}  // namespace infini::ops::cuda
