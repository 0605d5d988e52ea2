#include "core/checks.h"
#include "core/layout.h"
#include "ops/activation.h"

namespace infini::ops {

ActivationProblem CheckActivation(const Tensor& input, const Tensor& out, Activation activation) {
  RequireLike({"out", out}, {"input", input});

  ActivationProblem problem{input, out, activation};
  MergeDimensions({&problem.out, &problem.input});
  return problem;
}

}  // namespace infini::ops
