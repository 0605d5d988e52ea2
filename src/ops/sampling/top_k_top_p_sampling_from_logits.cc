#include "core/dispatch.h"
#include "ops/sampling/shared.h"

namespace infini::ops {

SamplingProblem Check(const Arguments<TopKTopPSamplingFromLogits>& args) {
  SamplingProblem problem = CheckBatch(args.logits, args.indices, args.out);
  problem.check_nan = args.check_nan;
  problem.joint = args.filter_apply_order == "joint";
  if (!problem.joint && args.filter_apply_order != "top_k_first") {
    RefuseValue("filter_apply_order is '", args.filter_apply_order,
                "'; expected 'top_k_first' or 'joint'");
  }
  RequireNotNegative("offset", static_cast<double>(args.offset.scalar.value_or(0)));
  RequireNotNegative("temperature", args.temperature.scalar.value_or(1));
  SetPerRow(problem.top_k, "top_k", args.top_k, args.out);
  SetPerRow(problem.top_p, "top_p", args.top_p, args.out);
  SetPerRow(problem.temperature, "temperature", args.temperature, args.out);
  SetPerRow(problem.seed, "seed", args.seed, args.out);
  SetPerRow(problem.offset, "offset", args.offset, args.out);
  problem.has_random_seed = !args.seed.scalar && !args.seed.tensor;
  if (problem.has_random_seed) problem.seed.scalar = RandomSeed();

  const auto is_per_row = [](const auto& given) {
    return given.tensor && given.tensor->numel() > 1;
  };
  if (is_per_row(args.seed) || is_per_row(args.offset)) problem.offset_step = 0;
  return problem;
}

template struct detail::Dispatcher<TopKTopPSamplingFromLogits>;

}  // namespace infini::ops
