#include "backends/backends.h"
#include "backends/cpu/isa.h"
#include "backends/cpu/ops/gemm/provider.h"
#include "backends/cpu/scratch.h"
#include "ops/problems.h"

namespace infini::ops {
namespace {

template <class Problem>
void RunNative(const Problem& problem, const Handle& /*handle*/) {
  CheckValues(problem);
  cpu::RunOnActiveIsa(problem);
}

template <class Op>
void AddNative(Registry& registry) {
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(Device::Type::kCpu, 0, "native", RunNative<ProblemOf<Op>>);
  }
}

}  // namespace

void RegisterCpu(Registry& registry) {
  [&]<class... Ops>(TypeList<Ops...>) { (AddNative<Ops>(registry), ...); }(Operators{});
  registry.AddCache(cpu::Scratch::FreeAll);
  if constexpr (IsBuilt<Gemm>() || IsBuilt<Linear>() || IsBuilt<FusedMoe>()) {
    registry.AddPacker(Device::Type::kCpu, cpu::PackWeight);
  }
}

}  // namespace infini::ops
