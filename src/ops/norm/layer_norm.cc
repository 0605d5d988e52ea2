#include "core/dispatch.h"
#include "ops/norm.h"

namespace infini::ops {

NormProblem Check(const Arguments<LayerNorm>& args) {
  NormProblem problem{args.input,       args.out,  std::nullopt,
                      args.weight,      args.bias, args.eps.value_or(1e-5),
                      /*centered=*/true};
  CheckAndMerge(problem);
  return problem;
}

template struct detail::Dispatcher<LayerNorm>;

}  // namespace infini::ops
