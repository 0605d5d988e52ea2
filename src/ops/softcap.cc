#include "ops/softcap.h"

#include "core/dispatch.h"
#include "core/layout.h"

namespace infini::ops {

SoftcapProblem Check(const Arguments<Softcap>& args) {
  RequireFloat({"input", args.input});
  RequireLike({"out", args.out}, {"input", args.input});
  const bool is_in_range = args.cap >= 1e-30 && args.cap <= 1e30;
  if (!is_in_range) RefuseValue("cap is ", args.cap, "; expected 1e-30 to 1e30");

  SoftcapProblem problem{args.input, args.out, args.cap};
  MergeDimensions({&problem.out, &problem.input});
  return problem;
}

template struct detail::Dispatcher<Softcap>;

}  // namespace infini::ops
