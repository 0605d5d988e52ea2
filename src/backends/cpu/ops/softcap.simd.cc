#include "ops/softcap.h"

#include "backends/cpu/float_mode.h"
#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/tanh.h"

namespace infini::ops::cpu {

template <>
void Run<kIsa>(const SoftcapProblem& problem) {
  const IeeeFloatMode mode;
  VisitType(AllFloatTypes{}, problem.out.dtype(), [&]<class T>(T) {
    using C = ComputeType<T>;
    const auto cap = static_cast<C>(problem.cap);
    const auto reciprocal = static_cast<C>(1 / problem.cap);
    Map<T>([=](const Bundle<C>& x) INFINI_OPS_INLINE_LAMBDA { return Tanh(x * reciprocal) * cap; },
           grain::kExponentials, problem.out, problem.input);
  });
}

}  // namespace infini::ops::cpu
