#include "backends/aten/loader.h"
#include "backends/aten/plugin.h"
#include "backends/backends.h"
#include "infini/ops/settings.h"
#include "ops/add.h"
#include "ops/gelu.h"
#include "ops/gemm.h"

namespace infini::ops {
namespace {

template <class Op>
void RunInPlugin(const ProblemOf<Op>& problem, const Handle& handle) {
  static const auto kernel =
      reinterpret_cast<aten::Kernel<ProblemOf<Op>>*>(aten::FindInPlugin(Arguments<Op>::kName));
  kernel(problem, {handle.stream(), AllowTf32()});
}

template <Device::Type kDevice, class Op>
void AddAten(Registry& registry, std::size_t index) {
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(kDevice, index, "aten", RunInPlugin<Op>, [](const ProblemOf<Op>& problem) {
      if constexpr (std::is_same_v<ProblemOf<Op>, GemmProblem>) {
        if (!ObjectToExtras(problem).empty()) return ObjectToExtras(problem);
      }
      return aten::PluginObjection(kDevice);
    });
  }
}

template <Device::Type... kDevices>
void AddOnDevices(Registry& registry) {
  (AddAten<kDevices, Add>(registry, 1), ...);
  (AddAten<kDevices, Gelu>(registry, 8), ...);
  (AddAten<kDevices, Gemm>(registry, 2), ...);
}

}  // namespace

void RegisterAten(Registry& registry) {
  using enum Device::Type;
  AddOnDevices<INFINI_OPS_BUILT_DEVICES>(registry);
}

}  // namespace infini::ops
