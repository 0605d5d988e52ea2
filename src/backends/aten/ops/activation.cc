#include "ops/activation.h"

#include "backends/aten/activate.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const ActivationProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    // The result is whole before any is written, since ReLU's tensors may overlap.
    const at::Tensor input = Read(problem.input);
    if (IsUnsigned(problem.input.dtype())) return Write(problem.out, input.clone());
    const bool is_exact = problem.activation == Activation::kRelu;
    Write(problem.out, Activate(problem.activation, is_exact ? input : Widened(input)));
  });
}

}  // namespace infini::ops::aten
