#include "ops/cat.h"

#include "backends/common/runtime.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/operators.h"

namespace infini::ops::cuda {

template <>
bool NeedsFloat64(const CatProblem& /*problem*/) {
  return false;
}

template <>
void Run(const CatProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  problem.ForEachPart(
      [&](const Tensor& part, const Tensor& place) { Convert(part, place, handle.stream()); });
}

}  // namespace infini::ops::cuda
