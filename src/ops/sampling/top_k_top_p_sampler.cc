#include "core/dispatch.h"
#include "ops/sampling/shared.h"

namespace infini::ops {

SamplingProblem Check(const Arguments<TopKTopPSampler>& args) {
  SamplingProblem problem = CheckBatch(args.logits, std::nullopt, args.out);
  SetPerRow(problem.top_k, "k", TensorOr<std::int64_t>(args.k), args.out);
  SetPerRow(problem.top_p, "p", TensorOr<double>(args.p), args.out);
  problem.has_random_seed = true;
  problem.seed.scalar = RandomSeed();
  return problem;
}

template struct detail::Dispatcher<TopKTopPSampler>;

}  // namespace infini::ops
