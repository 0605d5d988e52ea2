#include <string_view>

#include "backends/aten/plugin.h"
#include "backends/backends.h"
#include "ops/problems.h"

namespace infini::ops::aten {
namespace {

template <class Op>
void* KernelIfNamed(std::string_view op) {
  if constexpr (IsBuilt<Op>()) {
    if (op == Arguments<Op>::kName) return reinterpret_cast<void*>(&Run<ProblemOf<Op>>);
  }
  return nullptr;
}

}  // namespace

void* infini_ops_aten_kernel(const char* op) {
  return [&]<class... Ops>(TypeList<Ops...>) {
    for (void* kernel : {KernelIfNamed<Ops>(op)...}) {
      if (kernel) return kernel;
    }
    return static_cast<void*>(nullptr);
  }(Operators{});
}

}  // namespace infini::ops::aten
