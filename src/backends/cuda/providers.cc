#include <algorithm>
#include <limits>

#include "backends/backends.h"
#include "backends/common/workspace.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/runtime.h"

#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
#include "backends/cuda/ops/gemm/lt_plan.h"
#endif

namespace infini::ops {
namespace {

using cuda::Vendor;

template <class Problem>
Objection ObjectToKernel(const Problem& problem) {
  if (problem.out.dtype() != DataType::kFloat64 || Vendor::kHasFloat64) return {};
  return "the device has no true float64";
}

[[maybe_unused]] Objection ObjectToBlas(const GemmProblem& problem) {
  if (problem.y.dtype() == DataType::kFloat64 && !Vendor::kBlasHasFloat64) {
    return "the vendor's BLAS is not known to take float64";
  }
  if (std::max({problem.m(), problem.n(), problem.k()}) >
      std::numeric_limits<Vendor::BlasInt>::max()) {
    return "a side of a matrix is longer than the vendor's BLAS can count";
  }
  return ObjectToExtras(problem);
}

}  // namespace

void RegisterCuda(Registry& registry) {
  registry.AddCache(accelerator::Workspace::ReleaseScratch);
  if constexpr (IsBuilt<Add>()) {
    registry.Add<Add>(Vendor::kDevice, 0, "native", cuda::RunAdd, ObjectToKernel);
  }
  if constexpr (IsBuilt<Gelu>()) {
    registry.Add<Gelu>(Vendor::kDevice, 0, "native", cuda::RunGelu, ObjectToKernel);
  }
  if constexpr (IsBuilt<Gemm>()) {
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
    registry.Add<Gemm>(Vendor::kDevice, 1, "cublaslt", cuda::RunLtGemm, ObjectToExtras);
    registry.AddCache(cuda::LtPlans::Clear);
#endif
    registry.Add<Gemm>(Vendor::kDevice, 0, Vendor::kBlasName, cuda::RunBlasGemm, ObjectToBlas);
  }
}

}  // namespace infini::ops
