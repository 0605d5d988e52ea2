#include "ops/gated.h"

#include "backends/aten/activate.h"
#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const GatedProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor gate = Activate(problem.activation, Widened(Read(problem.gate)));
    Write(problem.out, gate.mul_(Read(problem.up)));
  });
}

}  // namespace infini::ops::aten
