#include "core/dispatch.h"
#include "ops/norm.h"

namespace infini::ops {

NormProblem Check(const Arguments<RmsNorm>& args) {
  NormProblem problem{args.input,   args.out, std::nullopt,      args.weight,
                      std::nullopt, args.eps, /*centered=*/false};
  CheckAndMerge(problem);
  return problem;
}

template struct detail::Dispatcher<RmsNorm>;

}  // namespace infini::ops
