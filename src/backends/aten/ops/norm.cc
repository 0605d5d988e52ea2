#include "ops/norm.h"

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const NormProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    at::Tensor x = Read(problem.input);
    if (problem.residual) {
      x = x.add(Read(problem.residual->addend));
      Write(problem.residual->sum, x);
    }
    x = Widened(x);
    if (problem.centered) x = x.sub(x.mean(-1, /*keepdim=*/true));
    const at::Tensor mean_square = x.mul(x).mean(-1, /*keepdim=*/true);
    x = x.mul(mean_square.add_(ComputeScalar(problem.eps, problem.out.dtype())).rsqrt_());
    if (problem.weight) x.mul_(Read(*problem.weight).to(x.scalar_type()));
    if (problem.bias) x.add_(Read(*problem.bias).to(x.scalar_type()));
    Write(problem.out, x);
  });
}

}  // namespace infini::ops::aten
