#include "backends/ascend/operators.h"
#include "backends/common/workspace.h"

namespace infini::ops::ascend {

void Run(const GeluProblem& problem, const Handle& handle) {
  accelerator::Workspace workspace(problem.out.device(), handle);
  accelerator::Activate(problem.activation, problem.input, problem.out, workspace);
}

}  // namespace infini::ops::ascend
