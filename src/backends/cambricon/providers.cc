#include "backends/backends.h"
#include "backends/cambricon/operators.h"
#include "backends/common/gemm.h"

namespace infini::ops {
namespace {

Objection ObjectToFloat64(const Tensor& output) {
  return output.dtype() == DataType::kFloat64 ? "an MLU has no float64 vector or matrix unit" : "";
}

Objection ObjectToGemm(const GemmProblem& problem) {
  const Objection to_dtype = ObjectToFloat64(problem.y);
  return to_dtype.empty() ? accelerator::ObjectToAllButGelu(problem.activation) : to_dtype;
}

[[maybe_unused]] Objection ObjectToCnnlGelu(const GeluProblem& problem) {
  const bool is_bfloat16 = problem.out.dtype() == DataType::kBFloat16;
  return is_bfloat16 ? "CNNL's GELU is not known to take bfloat16" : ObjectToFloat64(problem.out);
}

template <class Op>
void AddNative(Registry& registry, Objection (*objection)(const ProblemOf<Op>&) = nullptr) {
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(Device::Type::kCambricon, 0, "native", cambricon::Run, objection);
  }
}

}  // namespace

void RegisterCambricon(Registry& registry) {
  AddNative<Add>(registry, ObjectToNumber);
  AddNative<Gelu>(registry, [](const GeluProblem& gelu) { return ObjectToFloat64(gelu.out); });
  if constexpr (IsBuilt<Gelu>()) {
    registry.Add<Gelu>(Device::Type::kCambricon, 1, "cnnl", cambricon::RunCnnlGelu,
                       ObjectToCnnlGelu);
  }
  AddNative<Gemm>(registry, ObjectToGemm);
  AddNative<Linear>(registry, ObjectToGemm);
  AddNative<Matmul>(registry, ObjectToGemm);
  if constexpr (IsBuilt<Gemm>() || IsBuilt<Linear>() || IsBuilt<Matmul>()) {
    registry.AddPacker(Device::Type::kCambricon, accelerator::CopyWeight);
    registry.AddCache(cambricon::ClearGemmPlans);
  }
  registry.AddCache(accelerator::Workspace::ReleaseScratch);
}

}  // namespace infini::ops
