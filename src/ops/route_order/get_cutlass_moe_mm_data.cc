#include "core/dispatch.h"
#include "ops/host_values.h"
#include "ops/route_order/shared.h"

namespace infini::ops {

ExpertRowsProblem Check(const Arguments<GetCutlassMoeMmData>& args) {
  // Up to this many routes, CUTLASS's grouped product is run as its transpose.
  constexpr std::int64_t kMostSwapped = 64;
  const RouteExperts of = CheckRouteExperts(args.topk_ids, args.num_experts);
  RequirePaddedLength(of, args.blockscale_offsets ? ExpertRowsProblem::kScaleBlock : 1);
  const std::int32_t halves = args.is_gated ? 2 : 1;
  RequireCount("n", args.n, 0, INT32_MAX / halves);
  RequireCount("k", args.k, 0);

  const auto experts = static_cast<std::size_t>(of.experts);
  RequireInt32({"expert_offsets", args.expert_offsets}, {experts + 1});
  RequireInt32({"problem_sizes1", args.problem_sizes1}, {experts, 3});
  RequireInt32({"problem_sizes2", args.problem_sizes2}, {experts, 3});
  RequireInt32({"input_permutation", args.input_permutation}, {of.ids.numel()});
  RequireInt32({"output_permutation", args.output_permutation}, {of.ids.numel()});
  if (args.blockscale_offsets) {
    RequireInt32({"blockscale_offsets", *args.blockscale_offsets}, {experts + 1});
  }
  const auto n = static_cast<std::int32_t>(args.n);
  const auto k = static_cast<std::int32_t>(args.k);
  return {.of = of,
          .first = {args.problem_sizes1, halves * n, k},
          .second = {args.problem_sizes2, k, n},
          .swaps = of.routes() <= kMostSwapped && !args.blockscale_offsets,
          .offsets = args.expert_offsets,
          .scale_offsets = args.blockscale_offsets,
          .token_of_row = args.input_permutation,
          .row_of_route = args.output_permutation};
}

void CheckValues(const ExpertRowsProblem& problem) {
  for (std::int64_t route = 0; route < problem.of.routes(); ++route) {
    RequireExpertOrNone("topk_ids", LookUp(problem.of.ids, route), problem.of.experts);
  }
}

template struct detail::Dispatcher<GetCutlassMoeMmData>;

}  // namespace infini::ops
