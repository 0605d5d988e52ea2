#include "ops/gelu.h"

#include <ATen/ops/gelu.h>

#include "backends/aten/activate.h"
#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const GeluProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch,
        [&] { Write(problem.out, Activate(problem.activation, Widened(Read(problem.input)))); });
}

void infini_ops_aten_gelu(const GeluProblem& problem, const Launch& launch) {
  const char* approximate = problem.activation == Activation::kGeluTanh ? "tanh" : "none";
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor input = Read(problem.input);
    Update(problem.out, [&](at::Tensor& out) {
      // PyTorch hands a contiguous input to oneDNN, which leaves a strided output unwritten.
      if (input.is_cpu() && input.is_contiguous() && !out.is_contiguous()) {
        out.copy_(at::gelu(input, approximate));
      } else {
        at::gelu_out(out, input, approximate);
      }
    });
  });
}

}  // namespace infini::ops::aten
