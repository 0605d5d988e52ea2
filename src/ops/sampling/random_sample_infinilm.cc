#include <algorithm>
#include <cmath>

#include "core/dispatch.h"
#include "core/layout.h"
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

template struct detail::Dispatcher<RandomSampleInfinilm>;

}  // namespace infini::ops
