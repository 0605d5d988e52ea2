#include <vector>

#include "backends/backends.h"
#include "backends/cpu/isa.h"
#include "backends/cpu/ops/gemm/provider.h"
#include "backends/cpu/scratch.h"
#include "ops/packing.h"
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

template <auto kPackOne>
detail::Pack PackEachMatrix(const std::vector<PackProblem>& stack) {
  detail::Pack pack;
  DataType dtype{};
  for (const PackProblem& problem : stack) {
    const detail::Pack one = kPackOne(problem);
    pack.opaque.push_back(one.opaque.front());
    pack.bytes += one.bytes;
    dtype = one.view.dtype();
  }
  pack.ViewOpaque(stack.front().shape, dtype, Device{});
  return pack;
}

}  // namespace

void RegisterCpu(Registry& registry) {
  [&]<class... Ops>(TypeList<Ops...>) { (AddNative<Ops>(registry), ...); }(Operators{});
  registry.AddCache(cpu::Scratch::FreeAll);
  if constexpr (IsBuilt<Gemm>() || IsBuilt<Linear>() || IsBuilt<FusedMoe>()) {
    registry.AddPacker(Device::Type::kCpu, PackEachMatrix<cpu::PackWeight>);
  }
}

}  // namespace infini::ops
