#include <algorithm>
#include <limits>
#include <type_traits>

#include "backends/backends.h"
#include "backends/common/workspace.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/gemm/providers.h"
#include "backends/cuda/quantised/pack.h"
#include "backends/cuda/runtime.h"
#include "ops/problems.h"

#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
#include "backends/cuda/ops/cutlass_scaled_mm/product.h"
#include "backends/cuda/ops/gemm/lt_plan.h"
#endif

namespace infini::ops {
namespace {

using cuda::Vendor;

template <class Problem>
Objection ObjectToKernel(const Problem& problem) {
  if (Vendor::kHasFloat64 || !cuda::NeedsFloat64(problem)) return {};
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
  return {};
}

/// Of cuBLASLt's activations, GELU is not known to be good to more than 16 bits, nor ReLU to keep
/// NaN.
[[maybe_unused]] Objection ObjectToLtGelu(const GemmProblem& problem) {
  const bool takes =
      problem.activation == Activation::kGeluTanh && ReducedFloatTypes::Contains(problem.y.dtype());
  return takes ? "" : "it is only for gelu_tanh with a 16-bit result";
}

template <class Op>
void AddProviders(Registry& registry) {
  using Problem = ProblemOf<Op>;
  if constexpr (IsBuilt<Op>() && std::is_same_v<Problem, GemmProblem>) {
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
    registry.Add<Op>(Vendor::kDevice, 1, "cublaslt", cuda::RunLtGemm);
    registry.AddCache(cuda::LtPlans::Clear);
#endif
    registry.Add<Op>(Vendor::kDevice, 0, Vendor::kBlasName, cuda::RunBlasGemm, ObjectToBlas);
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
    if constexpr (!std::is_same_v<Op, Matmul>) {
      registry.Add<Op>(Vendor::kDevice, 3, "cublaslt_gelu", cuda::RunLtGemmWithItsGelu,
                       ObjectToLtGelu);
    }
#endif
  } else if constexpr (IsBuilt<Op>()) {
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
    if constexpr (std::is_same_v<Op, CutlassScaledMm>) {
      registry.Add<Op>(Vendor::kDevice, 1, "cublaslt", cuda::RunLtScaledProduct,
                       cuda::ObjectToLtScaledProduct);
      registry.AddCache(cuda::LtPlans::Clear);
    }
#endif
    registry.Add<Op>(Vendor::kDevice, 0, "native", cuda::Run<Problem>, ObjectToKernel<Problem>);
  }
  if constexpr (IsBuilt<Op>() &&
                (std::is_same_v<Problem, GemmProblem> || std::is_same_v<Op, FusedMoe>)) {
    registry.AddPacker(Vendor::kDevice, cuda::PackWeight);
  }
}

}  // namespace

void RegisterCuda(Registry& registry) {
  registry.AddCache(accelerator::Workspace::ReleaseScratch);
  [&]<class... Ops>(TypeList<Ops...>) { (AddProviders<Ops>(registry), ...); }(Operators{});
}

}  // namespace infini::ops
