#include "ops/gated.h"

#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "ops/activation_math.h"

namespace infini::ops::cpu {
namespace {

template <Activation kActivation, class T>
struct Gate {
  INFINI_OPS_SIMD_INLINE Bundle<T> operator()(const Bundle<T>& gate, const Bundle<T>& up) const {
    return ActivationOf<kActivation, BundleMath<T>>(gate) * up;
  }
};

}  // namespace

template <>
void Run<kIsa>(const GatedProblem& problem) {
  problem.VisitActivation([&](auto kind) {
    VisitType(AllFloatTypes{}, problem.out.dtype(), [&]<class T>(T) {
      Map<T>(Gate<decltype(kind)::value, ComputeType<T>>{}, grain::kExponentials, problem.out,
             problem.gate, problem.up);
    });
  });
}

}  // namespace infini::ops::cpu
