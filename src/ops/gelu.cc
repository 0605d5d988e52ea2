#include "ops/gelu.h"

#include "core/dispatch.h"
#include "core/layout.h"

namespace infini::ops {

GeluForm ParseGeluForm(std::string_view approximate) {
  if (approximate == "none") return GeluForm::kExact;
  if (approximate == "tanh") return GeluForm::kTanh;
  RefuseValue("approximate is '", approximate, "'; expected 'none' or 'tanh'");
}

GeluProblem Check(const Arguments<Gelu>& args) {
  RequireFloat({"input", args.input});
  RequireSameDtype({"out", args.out}, {"input", args.input});
  RequireShape({"out", args.out}, args.input.shape());

  GeluProblem problem{args.input, args.out, ParseGeluForm(args.approximate)};
  MergeDimensions({&problem.out, &problem.input});
  return problem;
}

template struct detail::Dispatcher<Gelu>;

}  // namespace infini::ops
