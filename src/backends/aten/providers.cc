#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>

#include "backends/aten/loader.h"
#include "backends/aten/plugin.h"
#include "backends/backends.h"
#include "backends/common/sampling.h"
#include "core/error_flags.h"
#include "core/errors.h"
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

std::string TakeFaults(const Device& device) {
  static const auto take = reinterpret_cast<decltype(&aten::infini_ops_aten_take_faults)>(
      aten::FindInPlugin("take_faults"));
  Faults faults;
  take(device, faults);
  return Describe(faults);
}

/// The device of a problem whose kernel may raise an error flag.
template <class Problem>
std::optional<Device> FlaggedDevice(const Problem& problem) {
  if constexpr (requires { problem.flagged_device(); }) return problem.flagged_device();
  if constexpr (std::is_same_v<Problem, RotaryProblem>) return problem.positions.device();
  if constexpr (std::is_same_v<Problem, CacheWriteProblem>) return problem.slots.device();
  if constexpr (kIsOneOf<Problem, AttentionProblem, EmbeddingProblem, SamplingProblem>) {
    return problem.out.device();
  }
  return std::nullopt;
}

template <class Op, Device::Type kDevice>
void RunInPlugin(const ProblemOf<Op>& problem, const Handle& handle) {
  static const auto kernel =
      reinterpret_cast<decltype(&aten::Run<ProblemOf<Op>>)>(aten::FindKernel(Arguments<Op>::kName));
  const std::optional<Device> flagged = FlaggedDevice(problem);
  if constexpr (kDevice == Device::Type::kCpu) {
    CheckValues(problem);
    kernel(problem, {handle.stream(), AllowTf32()});
    const std::string cause = flagged ? TakeFaults(*flagged) : "";
    if (!cause.empty()) RefuseValue("an argument changed during the call, which met ", cause);
  } else {
    if constexpr (std::is_same_v<ProblemOf<Op>, SamplingProblem>) {
      accelerator::RefuseToCaptureRandomSeed(problem, handle.stream());
    }
    kernel(problem, {handle.stream(), AllowTf32()});
    if (flagged) WatchErrorFlags(*flagged, TakeFaults);
  }
}

[[maybe_unused]] void RunGeluOfPyTorch(const GeluProblem& problem, const Handle& handle) {
  static const auto kernel =
      reinterpret_cast<decltype(&aten::infini_ops_aten_gelu)>(aten::FindInPlugin("gelu"));
  kernel(problem, {handle.stream(), AllowTf32()});
}

template <Device::Type kDevice, class Problem>
Objection ObjectTo(const Problem& problem) {
  if constexpr (std::is_same_v<Problem, GemmProblem>) {
    if (problem.opaque_b) return "it can't read a packed weight";
  } else if constexpr (std::is_same_v<Problem, EmbeddingProblem>) {
    if (problem.opaque_weight) return "it can't read a packed weight";
  } else if constexpr (std::is_same_v<Problem, FusedMoeProblem>) {
    if (problem.gate_up.opaque || problem.down.opaque) return "it can't read a packed weight";
  }
  return aten::PluginObjection(kDevice);
}

template <class Op, Device::Type kDevice>
void AddOn(Registry& registry) {
  const auto objection = ObjectTo<kDevice, ProblemOf<Op>>;
  registry.Add<Op>(kDevice, Index<Op>(), "aten", RunInPlugin<Op, kDevice>, objection);
  if constexpr (std::is_same_v<Op, Gelu>) {
    registry.Add<Op>(kDevice, 9, "aten_gelu", RunGeluOfPyTorch, objection);
  }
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
