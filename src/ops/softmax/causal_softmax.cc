#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/softmax.h"

namespace infini::ops {

SoftmaxProblem Check(const Arguments<CausalSoftmax>& args) {
  RequireFloat({"input", args.input});
  RequireRankAtLeast({"input", args.input}, 2);
  if (args.input.size(-2) > args.input.size(-1)) {
    RefuseValue("input is ", args.input.shape(), "; expected no more rows than columns");
  }
  RequireLike({"out", args.out}, {"input", args.input});

  SoftmaxProblem problem{args.input, args.out, /*causal=*/true};
  MergeDimensions({&problem.out, &problem.input}, 2);
  return problem;
}

template struct detail::Dispatcher<CausalSoftmax>;

}  // namespace infini::ops
