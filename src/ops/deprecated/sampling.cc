#include <algorithm>
#include <cmath>

#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/deprecated.h"
#include "ops/sampling/shared.h"

namespace infini::ops {

SamplingProblem Check(const Arguments<RandomSampleInfinilm>& args) {
  RequireRank({"logits", args.logits}, 1);
  if (!IntTypes::Contains(args.out.dtype()) && !UIntTypes::Contains(args.out.dtype())) {
    RefuseType("out is ", args.out.dtype(), "; expected an integer dtype");
  }
  RequireOneElement({"out", args.out});
  RequireVocabulary(args.logits, args.out);
  if (std::isnan(args.random_val) || args.random_val < 0 || args.random_val > 1) {
    RefuseValue("random_val is ", args.random_val, "; expected 0 to 1");
  }
  if (args.topk < 1) RefuseValue("topk is ", args.topk, "; expected 1 or more");
  RequireNotNegative("topp", args.topp);
  RequireNotNegative("temperature", args.temperature);

  SamplingProblem problem{BroadcastTo(args.logits, {1, args.logits.numel()}),
                          args.out.View({1}, {1})};
  problem.top_k.scalar = args.topk;
  problem.top_p.scalar = std::min(args.topp, 1.0);
  problem.temperature.scalar = args.temperature;
  problem.quantile = args.random_val;
  return problem;
}

SamplingProblem Check(const Arguments<TopKTopPSampleInfinilm>& args) {
  SamplingProblem problem = CheckBatch(args.logits, std::nullopt, args.out);
  SetPerRow(problem.top_k, "k", TensorOr<std::int64_t>(args.k), args.out);
  SetPerRow(problem.top_p, "p", TensorOr<double>(args.p), args.out);
  problem.seed.scalar = args.seed;
  problem.offset.scalar = args.offset;
  return problem;
}

SamplingProblem Check(const Arguments<TopKTopPSampler>& args) {
  SamplingProblem problem = CheckBatch(args.logits, std::nullopt, args.out);
  SetPerRow(problem.top_k, "k", TensorOr<std::int64_t>(args.k), args.out);
  SetPerRow(problem.top_p, "p", TensorOr<double>(args.p), args.out);
  problem.has_random_seed = true;
  problem.seed.scalar = RandomSeed();
  return problem;
}

template struct detail::Dispatcher<RandomSampleInfinilm>;
template struct detail::Dispatcher<TopKTopPSampleInfinilm>;
template struct detail::Dispatcher<TopKTopPSampler>;

}  // namespace infini::ops
