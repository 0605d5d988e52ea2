#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/routing/shared.h"

namespace infini::ops {

RoutingProblem Check(const Arguments<GroupedTopk>& args) {
  RoutingProblem problem = CheckRouting({"scores", args.scores}, {"topk_values", args.topk_values},
                                        {"topk_indices", args.topk_indices}, args.renormalize,
                                        args.routed_scaling_factor);
  SetRoutingOptions(problem, "bias", args.bias, std::nullopt, std::nullopt);
  if (args.scoring_func != 0 && args.scoring_func != 1) {
    RefuseValue("scoring_func is ", args.scoring_func, "; expected 0 (none) or 1 (sigmoid)");
  }
  problem.scoring = args.scoring_func == 1 ? Scoring::kSigmoid : Scoring::kAsGiven;

  const std::int64_t experts = Extent(args.scores, 1);
  const std::int64_t groups = args.num_expert_group;
  if (groups < 1 || experts % groups != 0 || experts / groups < 2) {
    RefuseValue("num_expert_group is ", groups, "; expected it to split the ", experts,
                " experts into equal groups of 2 or more");
  }
  if (args.topk_group < 1 || args.topk_group > groups) {
    RefuseValue("topk_group is ", args.topk_group, "; expected 1 to ", groups);
  }
  const std::int64_t competing = args.topk_group * (experts / groups);
  if (args.topk < 1 || args.topk > competing) {
    RefuseValue("topk is ", args.topk, "; expected 1 to the ", competing,
                " experts of topk_group groups");
  }
  RequireShape({"topk_values", args.topk_values},
               {args.scores.size(0), static_cast<std::size_t>(args.topk)});
  problem.groups = ExpertGroups{groups, args.topk_group};
  return problem;
}

template struct detail::Dispatcher<GroupedTopk>;

}  // namespace infini::ops
