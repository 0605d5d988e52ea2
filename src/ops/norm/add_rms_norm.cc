#include "core/dispatch.h"
#include "ops/norm.h"

namespace infini::ops {

NormProblem Check(const Arguments<AddRmsNorm>& args) {
  NormProblem problem{
      args.input,        args.out,     NormProblem::Residual{args.residual, args.residual_out},
      args.weight,       std::nullopt, args.eps.value_or(1e-6),
      /*centered=*/false};
  CheckAndMerge(problem);
  return problem;
}

template struct detail::Dispatcher<AddRmsNorm>;

}  // namespace infini::ops
