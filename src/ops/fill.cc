#include "ops/fill.h"

#include "core/dispatch.h"
#include "core/layout.h"

namespace infini::ops {

FillProblem Check(const Arguments<Fill>& args) {
  RequireSameDtype({"out", args.out}, {"input", args.input});
  RequireShape({"out", args.out}, args.input.shape());
  const auto& [scalar, tensor] = args.value;
  if (!scalar && !tensor) RefuseType("value is missing; expected a number or a tensor");
  if (tensor && tensor->numel() != 1) {
    RefuseValue("value is ", tensor->shape(), "; expected one element");
  }

  FillProblem problem{args.out, tensor, scalar.value_or(0)};
  MergeDimensions({&problem.out});
  return problem;
}

template struct detail::Dispatcher<Fill>;

}  // namespace infini::ops
