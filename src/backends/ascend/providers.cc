#include "backends/ascend/operators.h"
#include "backends/backends.h"
#include "backends/common/gemm.h"

namespace infini::ops {
namespace {

template <class Op>
void AddAclnn(Registry& registry, Objection (*objection)(const ProblemOf<Op>&) = nullptr) {
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(Device::Type::kAscend, 0, "aclnn", ascend::Run, objection);
  }
}

template <auto kOutput>
Objection DeclineFloat64(const auto& problem) {
  const bool is_float64 = (problem.*kOutput).dtype() == DataType::kFloat64;
  return is_float64 ? "aclnn has this operator in float16, bfloat16 and float32, not float64" : "";
}

Objection ObjectToGemm(const GemmProblem& problem) {
  const Objection to_dtype = DeclineFloat64<&GemmProblem::y>(problem);
  return to_dtype.empty() ? accelerator::ObjectToAllButGelu(problem.activation) : to_dtype;
}

}  // namespace

void RegisterAscend(Registry& registry) {
  AddAclnn<Add>(registry, ObjectToNumber);
  AddAclnn<Gelu>(registry, DeclineFloat64<&GeluProblem::out>);
  if constexpr (IsBuilt<Gelu>()) {
    registry.Add<Gelu>(Device::Type::kAscend, 1, "aclnn_gelu", ascend::RunAclnnGelu,
                       DeclineFloat64<&GeluProblem::out>);
  }
  AddAclnn<Gemm>(registry, ObjectToGemm);
  AddAclnn<Linear>(registry, ObjectToGemm);
  AddAclnn<Matmul>(registry, ObjectToGemm);
  if constexpr (IsBuilt<Gemm>() || IsBuilt<Linear>() || IsBuilt<Matmul>()) {
    registry.AddPacker(Device::Type::kAscend, accelerator::CopyWeight);
  }
  registry.AddCache(accelerator::Workspace::ReleaseScratch);
}

}  // namespace infini::ops
