#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/cast.h"

namespace infini::ops {

CastProblem Check(const Arguments<Copy>& args) {
  RequireSameDtype({"out", args.out}, {"src", args.src});
  RequireBroadcastsTo({"src", args.src}, "out's", args.out.shape());

  CastProblem problem{BroadcastTo(args.src, args.out.shape()), args.out};
  MergeDimensions({&problem.out, &problem.input});
  return problem;
}

template struct detail::Dispatcher<Copy>;

}  // namespace infini::ops
