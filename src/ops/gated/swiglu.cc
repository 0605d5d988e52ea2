#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/gated.h"

namespace infini::ops {

GatedProblem Check(const Arguments<Swiglu>& args) {
  RequireFloat({"input", args.input});
  RequireSameDtype({"gate", args.gate}, {"input", args.input});
  RequireSameDtype({"out", args.out}, {"input", args.input});
  RequireShape({"gate", args.gate}, args.input.shape());
  RequireShape({"out", args.out}, args.input.shape());

  GatedProblem problem{args.gate, args.input, args.out, Activation::kSilu};
  MergeDimensions({&problem.out, &problem.gate, &problem.up});
  return problem;
}

template struct detail::Dispatcher<Swiglu>;

}  // namespace infini::ops
