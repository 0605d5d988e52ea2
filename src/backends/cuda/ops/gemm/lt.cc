#include "backends/common/per_device.h"
#include "backends/cuda/ops/gemm/lt_plan.h"
#include "backends/cuda/ops/gemm/providers.h"

namespace infini::ops::cuda {
namespace {

struct LtHandle {
  LtHandle() {
    const SetUpDuringCapture set_up;
    INFINI_OPS_CALL_BLAS(LtCreate, &handle);
  }

  cublasLtHandle_t handle = nullptr;
};

void AccumulateWithLt(const BlasProduct& product, accelerator::Workspace& workspace) {
  if (!TryLt(product, workspace)) AccumulateWithBlas(product, workspace);
}

}  // namespace

bool TryLt(const BlasProduct& product, accelerator::Workspace& workspace) {
  const int device = workspace.device().index();
  const auto handle = accelerator::PerDevice<LtHandle>::Get(device).handle;
  const std::size_t limit = workspace.Affordable(kBlasWorkspaceBytes);
  const auto plan = LtPlans::Get().Find(KeyOf(device, product, limit), handle, product, limit);
  if (plan->found()) plan->Run(handle, product, workspace);
  return plan->found();
}

void RunLtGemm(const GemmProblem& problem, const Handle& handle) {
  RunGemm(problem, handle, {AccumulateWithLt, TryLt});
}

void RunLtGemmWithItsGelu(const GemmProblem& problem, const Handle& handle) {
  RunGemm(problem, handle, {AccumulateWithLt, TryLt, /*fuses_gelu=*/true});
}

}  // namespace infini::ops::cuda
