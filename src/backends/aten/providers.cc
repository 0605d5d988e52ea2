#include <cstddef>
#include <type_traits>

#include "backends/aten/loader.h"
#include "backends/aten/plugin.h"
#include "backends/backends.h"
#include "infini/ops/settings.h"
#include "ops/problems.h"

namespace infini::ops {
namespace {

template <class Op, class... Candidates>
constexpr bool kIsOneOf = (std::is_same_v<Op, Candidates> || ...);

/// The indices that callers of upstream's InfiniOps already use.
template <class Op>
constexpr std::size_t Index() {
  if (kIsOneOf<Op, Add, ReshapeAndCache, RotaryEmbedding, ScaledDotProductAttention>) return 1;
  return kIsOneOf<Op, Gemm> ? 2 : 8;
}

template <class Op>
void RunInPlugin(const ProblemOf<Op>& problem, const Handle& handle) {
  static const auto kernel =
      reinterpret_cast<decltype(&aten::Run<ProblemOf<Op>>)>(aten::FindKernel(Arguments<Op>::kName));
  kernel(problem, {handle.stream(), AllowTf32()});
}

template <Device::Type kDevice, class Problem>
Objection ObjectTo(const Problem& problem) {
  if constexpr (std::is_same_v<Problem, GemmProblem>) {
    if (problem.layout_of_b) return "it can't read a packed weight";
  }
  return aten::PluginObjection(kDevice);
}

template <class Op, Device::Type... kDevices>
void AddOnDevices(Registry& registry) {
  if constexpr (IsBuilt<Op>()) {
    (registry.Add<Op>(kDevices, Index<Op>(), "aten", RunInPlugin<Op>,
                      ObjectTo<kDevices, ProblemOf<Op>>),
     ...);
  }
}

}  // namespace

void RegisterAten(Registry& registry) {
  using enum Device::Type;
  [&]<class... Ops>(TypeList<Ops...>) {
    (AddOnDevices<Ops, INFINI_OPS_BUILT_DEVICES>(registry), ...);
  }(Operators{});
}

}  // namespace infini::ops
