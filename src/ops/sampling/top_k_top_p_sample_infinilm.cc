#include "core/dispatch.h"
#include "ops/sampling/shared.h"

namespace infini::ops {

SamplingProblem Check(const Arguments<TopKTopPSampleInfinilm>& args) {
  SamplingProblem problem = CheckBatch(args.logits, std::nullopt, args.out);
  SetPerRow(problem.top_k, "k", TensorOr<std::int64_t>(args.k), args.out);
  SetPerRow(problem.top_p, "p", TensorOr<double>(args.p), args.out);
  problem.seed.scalar = args.seed;
  problem.offset.scalar = args.offset;
  return problem;
}

template struct detail::Dispatcher<TopKTopPSampleInfinilm>;

}  // namespace infini::ops
