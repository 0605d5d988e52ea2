#include "ops/cast.h"

#include "backends/common/runtime.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/operators.h"

namespace infini::ops::cuda {

template <>
bool NeedsFloat64(const CastProblem& problem) {
  return ConvertsFloat64(problem.input.dtype(), problem.out.dtype());
}

template <>
void Run(const CastProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  Convert(problem.input, problem.out, handle.stream());
}

}  // namespace infini::ops::cuda
