#include "ops/softcap.h"

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const SoftcapProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    Write(problem.out, Widened(Read(problem.input)).div(problem.cap).tanh_().mul_(problem.cap));
  });
}

}  // namespace infini::ops::aten
