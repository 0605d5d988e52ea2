#include <cstddef>
#include <cstdlib>
#include <string_view>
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

/// Lets the CPU show what a device makes of bad indices. It is safe, as a device must be.
bool CpuActsAsDevice() {
  const char* value = std::getenv("INFINI_OPS_ATEN_ACTS_AS_DEVICE");
  return value && std::string_view(value) == "1";
}

template <class Op, Device::Type kDevice>
void RunInPlugin(const ProblemOf<Op>& problem, const Handle& handle) {
  if (kDevice == Device::Type::kCpu && !CpuActsAsDevice()) CheckValues(problem);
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

/// PyTorch's fused prefill runs on tensor cores, which our own kernel doesn't use.
template <Device::Type kDevice>
bool IsFusedPrefill(const AttentionProblem& problem) {
  // A decode step is spared the cost of asking.
  if (problem.layout.most_queries <= 1 || !aten::PluginObjection(kDevice).empty()) return false;
  static const auto fuses =
      reinterpret_cast<decltype(&aten::infini_ops_aten_fuses)>(aten::FindInPlugin("fuses"));
  return fuses(problem);
}

template <class Op, Device::Type kDevice>
void AddOn(Registry& registry) {
  using Problem = ProblemOf<Op>;
  bool (*excels)(const Problem&) = nullptr;
  if constexpr (kDevice == Device::Type::kNvidia && std::is_same_v<Problem, AttentionProblem>) {
    excels = IsFusedPrefill<kDevice>;
  }
  registry.Add<Op>(kDevice, Index<Op>(), "aten", RunInPlugin<Op, kDevice>,
                   ObjectTo<kDevice, Problem>, excels);
}

template <class Op, Device::Type... kDevices>
void AddOnDevices(Registry& registry) {
  if constexpr (IsBuilt<Op>()) (AddOn<Op, kDevices>(registry), ...);
}

}  // namespace

void RegisterAten(Registry& registry) {
  using enum Device::Type;
  [&]<class... Ops>(TypeList<Ops...>) {
    (AddOnDevices<Ops, INFINI_OPS_BUILT_DEVICES>(registry), ...);
  }(Operators{});
}

}  // namespace infini::ops
