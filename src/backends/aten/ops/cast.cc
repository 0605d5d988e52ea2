#include "ops/cast.h"

#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const CastProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    Write(problem.out, Convert(Read(problem.input), problem.input.dtype(), problem.out.dtype()));
  });
}

}  // namespace infini::ops::aten
