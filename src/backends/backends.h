#ifndef INFINI_OPS_BACKENDS_BACKENDS_H_
#define INFINI_OPS_BACKENDS_BACKENDS_H_

// Each back end lists its providers in one function.

#include <string_view>

#include "core/registry.h"

namespace infini::ops {

void RegisterCpu(Registry& registry);
void RegisterOneDnn(Registry& registry);
void RegisterCuda(Registry& registry);
void RegisterCudnn(Registry& registry);
void RegisterCambricon(Registry& registry);
void RegisterAscend(Registry& registry);
void RegisterAten(Registry& registry);

#ifdef INFINI_OPS_BUILT_OPERATORS  // In each back end's providers.cc.

/// Whether the build option `INFINI_OPS_OPS` selected `Op`, and this back end has its kernel.
template <class Op>
constexpr bool IsBuilt() {
  for (const std::string_view name : {INFINI_OPS_BUILT_OPERATORS}) {
    if (name == Arguments<Op>::kName) return true;
  }
  return false;
}

#endif

}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_BACKENDS_H_
