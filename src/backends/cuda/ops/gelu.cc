#include "ops/gelu.h"

#include "backends/common/runtime.h"
#include "backends/cuda/activate.h"
#include "backends/cuda/operators.h"

namespace infini::ops::cuda {

template <>
bool NeedsFloat64(const GeluProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const GeluProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  Activate(problem.activation, problem.input, problem.out, handle.stream());
}

}  // namespace infini::ops::cuda
