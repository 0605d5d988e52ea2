#include "core/dispatch.h"
#include "ops/routing/shared.h"

namespace infini::ops {

RoutingProblem Check(const Arguments<TopkSoftmax>& args) {
  RoutingProblem problem =
      CheckRouting({"gating_output", args.gating_output}, {"topk_weights", args.topk_weights},
                   {"topk_indices", args.topk_indices}, args.renormalize, 1);
  problem.scoring = Scoring::kSoftmax;
  SetRoutingOptions(problem, "bias", args.bias, args.is_padding, args.token_expert_indices);
  return problem;
}

template struct detail::Dispatcher<TopkSoftmax>;

}  // namespace infini::ops
