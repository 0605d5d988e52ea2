#include "backends/backends.h"
#include "backends/cpu/isa.h"
#include "backends/cpu/ops/gemm/provider.h"
#include "infini/ops.h"
#include "ops/activation.h"
#include "ops/add.h"
#include "ops/argmax.h"
#include "ops/attention.h"
#include "ops/cache_write.h"
#include "ops/cast.h"
#include "ops/cat.h"
#include "ops/embedding.h"
#include "ops/fill.h"
#include "ops/gated.h"
#include "ops/gelu.h"
#include "ops/gemm.h"
#include "ops/mul.h"
#include "ops/norm.h"
#include "ops/rotary_embedding.h"
#include "ops/sampling.h"
#include "ops/softmax.h"

namespace infini::ops {
namespace {

template <class Op>
void AddNative(Registry& registry) {
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(Device::Type::kCpu, 0, "native", cpu::RunOnActiveIsa<ProblemOf<Op>>);
  }
}

}  // namespace

void RegisterCpu(Registry& registry) {
  [&]<class... Ops>(TypeList<Ops...>) { (AddNative<Ops>(registry), ...); }(Operators{});
  if constexpr (IsBuilt<Gemm>() || IsBuilt<Linear>())
    registry.AddPacker(Device::Type::kCpu, cpu::PackWeight);
}

}  // namespace infini::ops
