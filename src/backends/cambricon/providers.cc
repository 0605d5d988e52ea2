#include "backends/backends.h"
#include "backends/cambricon/operators.h"
#include "backends/common/workspace.h"

namespace infini::ops {
namespace {

Objection ObjectToFloat64(const Tensor& output) {
  return output.dtype() == DataType::kFloat64 ? "an MLU has no float64 vector or matrix unit" : "";
}

template <class Op>
void AddNative(Registry& registry, Objection (*objection)(const ProblemOf<Op>&) = nullptr) {
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(Device::Type::kCambricon, 0, "native", cambricon::Run, objection);
  }
}

}  // namespace

void RegisterCambricon(Registry& registry) {
  AddNative<Add>(registry);
  AddNative<Gelu>(registry, [](const GeluProblem& gelu) { return ObjectToFloat64(gelu.out); });
  AddNative<Gemm>(registry, [](const GemmProblem& gemm) {
    return ObjectToExtras(gemm).empty() ? ObjectToFloat64(gemm.y) : ObjectToExtras(gemm);
  });
  if constexpr (IsBuilt<Gemm>()) registry.AddCache(cambricon::ClearGemmPlans);
  registry.AddCache(accelerator::Workspace::ReleaseScratch);
}

}  // namespace infini::ops
