#include "core/checks.h"
#include "core/errors.h"
#include "core/layout.h"
#include "ops/gated.h"

namespace infini::ops {

GatedProblem CheckGatedHalves(const Tensor& input, const Tensor& out, Activation activation) {
  RequireFloat({"input", input});
  RequireSameDtype({"out", out}, {"input", input});
  RequireRankAtLeast({"input", input}, 1);
  if (input.size(-1) % 2 != 0) {
    RefuseValue("input is ", input.shape(), "; expected an even last dimension");
  }
  Tensor::Shape shape = input.shape();
  shape.back() /= 2;
  RequireShape({"out", out}, shape);

  GatedProblem problem{input.View(shape, input.strides()),
                       input.View(shape, input.strides(), Extent(out, -1) * input.stride(-1)), out,
                       activation};
  MergeDimensions({&problem.out, &problem.gate, &problem.up});
  return problem;
}

}  // namespace infini::ops
