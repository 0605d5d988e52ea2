#include "core/checks.h"
#include "core/layout.h"
#include "ops/activation.h"

namespace infini::ops {

ActivationProblem CheckActivation(const Tensor& input, const Tensor& out, Activation activation) {
  RequireSameDtype({"out", out}, {"input", input});
  RequireShape({"out", out}, input.shape());

  ActivationProblem problem{input, out, activation};
  MergeDimensions({&problem.out, &problem.input});
  return problem;
}

}  // namespace infini::ops
