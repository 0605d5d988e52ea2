#include "core/dispatch.h"
#include "ops/routing/shared.h"

namespace infini::ops {

RoutingProblem Check(const Arguments<TopkSigmoid>& args) {
  RoutingProblem problem =
      CheckRouting({"gating_output", args.gating_output}, {"topk_weights", args.topk_weights},
                   {"topk_ids", args.topk_ids}, args.renormalize, args.routed_scaling_factor);
  problem.scoring = Scoring::kSigmoid;
  SetRoutingOptions(problem, "e_score_correction_bias", args.e_score_correction_bias,
                    args.is_padding, args.token_expert_indices);
  return problem;
}

template struct detail::Dispatcher<TopkSigmoid>;

}  // namespace infini::ops
