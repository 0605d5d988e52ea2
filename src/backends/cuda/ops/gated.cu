#include "backends/common/runtime.h"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/activation_math.h"
#include "ops/gated.h"

namespace infini::ops::cuda {
namespace {

template <Activation kActivation>
struct Gate {
  template <class T>
  __device__ T operator()(T gate, T up) const {
    return ActivationOf<kActivation, DeviceMath<T>>(gate) * up;
  }
};

}  // namespace

template <>
bool NeedsFloat64(const GatedProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const GatedProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  problem.VisitActivation([&](auto kind) {
    const Gate<decltype(kind)::value> gate;
    VisitType(FloatTypesOfDevice{}, problem.out.dtype(), [&](auto element) {
      using T = decltype(element);
      Map<T, T>(gate, handle.stream(), problem.out, problem.gate, problem.up);
    });
  });
}

}  // namespace infini::ops::cuda
