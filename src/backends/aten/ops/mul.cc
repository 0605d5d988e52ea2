#include "ops/mul.h"

#include <ATen/ops/mul.h>

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const MulProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    if (problem.scalar) {
      const at::Scalar scale = ComputeScalar(*problem.scalar, problem.out.dtype());
      return Write(problem.out, at::mul(Widened(Read(problem.input)), scale));
    }
    Update(problem.out,
           [&](at::Tensor& out) { at::mul_out(out, Read(problem.input), Read(problem.other)); });
  });
}

}  // namespace infini::ops::aten
