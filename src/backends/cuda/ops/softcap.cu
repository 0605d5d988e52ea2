#include "backends/common/runtime.h"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/softcap.h"

namespace infini::ops::cuda {
namespace {

template <class C>
struct Capped {
  __device__ C operator()(C x) const { return tanh(x * reciprocal) * cap; }

  C cap;
  C reciprocal;
};

}  // namespace

template <>
bool NeedsFloat64(const SoftcapProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const SoftcapProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  VisitType(FloatTypesOfDevice{}, problem.out.dtype(), [&](auto element) {
    using T = decltype(element);
    using C = ComputeType<T>;
    const Capped<C> capped{static_cast<C>(problem.cap), static_cast<C>(1 / problem.cap)};
    Map<T, T>(capped, handle.stream(), problem.out, problem.input);
  });
}

}  // namespace infini::ops::cuda
