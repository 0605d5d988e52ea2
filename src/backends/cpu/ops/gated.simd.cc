#include "ops/gated.h"

#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "ops/activation_math.h"

namespace infini::ops::cpu {
namespace {

// About two microseconds of work, the cost of starting the threads.
constexpr std::int64_t kElementsPerThread = 4096;

template <Activation kActivation, class T>
struct Gate {
  INFINI_OPS_SIMD_INLINE Bundle<T> operator()(const Bundle<T>& gate, const Bundle<T>& up) const {
    return ActivationOf<kActivation, BundleMath<T>>(gate) * up;
  }
};

template <Activation kActivation>
void MapGated(const GatedProblem& problem) {
  VisitType(AllFloatTypes{}, problem.out.dtype(), [&]<class T>(T) {
    Map<T>(Gate<kActivation, ComputeType<T>>{}, kElementsPerThread, problem.out, problem.gate,
           problem.up);
  });
}

}  // namespace

template <>
void Run<kIsa>(const GatedProblem& problem) {
  if (problem.activation == Activation::kSilu) return MapGated<Activation::kSilu>(problem);
  if (problem.activation == Activation::kGelu) return MapGated<Activation::kGelu>(problem);
  MapGated<Activation::kGeluTanh>(problem);
}

}  // namespace infini::ops::cpu
