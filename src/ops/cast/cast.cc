#include "ops/cast.h"

#include "core/dispatch.h"
#include "core/layout.h"

namespace infini::ops {

CastProblem Check(const Arguments<Cast>& args) {
  RequireShape({"out", args.out}, args.input.shape());

  CastProblem problem{args.input, args.out};
  MergeDimensions({&problem.out, &problem.input});
  return problem;
}

template struct detail::Dispatcher<Cast>;

}  // namespace infini::ops
