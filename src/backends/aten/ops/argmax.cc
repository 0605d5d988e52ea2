#include "ops/argmax.h"

#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const ArgmaxProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor rows = Read(problem.input).flatten(std::ssize(problem.out.shape()));
    Write(problem.out, InSignedOrder(rows, problem.input.dtype()).argmax(-1));
  });
}

}  // namespace infini::ops::aten
