#include "ops/add.h"

#include <ATen/ops/add.h>

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const AddProblem& problem, const Launch& launch) {
  const DataType dtype = problem.out.dtype();
  const at::Scalar alpha =
      ComputeScalar(ScalarOperand{problem.alpha, problem.integer_alpha}, dtype);
  RunOn(problem.out.device(), launch, [&] {
    if (problem.scalar) {
      const at::Scalar shift = ComputeScalar(problem.With(*problem.scalar).shift, dtype);
      return Write(problem.out, at::add(Widened(Read(problem.input)), shift));
    }
    at::Tensor other = Read(problem.other);
    // Only PyTorch's CUDA kernel is known to keep alpha and its product in float32 by itself.
    if (ReducedFloatTypes::Contains(dtype) && problem.alpha != 1 && !other.is_cuda()) {
      other = other.to(at::kFloat);
    }
    Update(problem.out,
           [&](at::Tensor& out) { at::add_out(out, Read(problem.input), other, alpha); });
  });
}

}  // namespace infini::ops::aten
