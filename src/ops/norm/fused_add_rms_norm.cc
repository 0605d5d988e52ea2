#include "core/dispatch.h"
#include "ops/norm.h"

namespace infini::ops {

NormProblem Check(const Arguments<FusedAddRmsNorm>& args) {
  NormProblem problem{
      args.input,        args.input,   NormProblem::Residual{args.residual, args.residual},
      args.weight,       std::nullopt, args.epsilon,
      /*centered=*/false};
  CheckAndMerge(problem, "epsilon");
  return problem;
}

template struct detail::Dispatcher<FusedAddRmsNorm>;

}  // namespace infini::ops
