#include "ops/log_softmax.h"

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const LogSoftmaxProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch,
        [&] { Write(problem.out, Widened(Read(problem.input)).log_softmax(-1)); });
}

}  // namespace infini::ops::aten
