#include <algorithm>
#include <cstdint>

#include "backends/common/workspace.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/attention/decode.cuh"
#include "backends/cuda/ops/attention/new_tokens.cuh"
#include "backends/cuda/ops/attention/prefill.cuh"

namespace infini::ops::cuda {
namespace attention {
namespace {

__global__ void __launch_bounds__(kBlockThreads)
    PrefillKernel(Plan plan, std::int64_t first_block) {
  __shared__ prefill::BlockTask task;
  if (task.Begin(plan, first_block + blockIdx.x)) prefill::Attend(plan, task);
}

void Attend(void (*kernel)(Plan, std::int64_t), const Plan& plan, void* stream) {
  // A block takes one task.
  constexpr std::int64_t kBlocksAtOnce = kMostGridThreads / kBlockThreads;
  for (std::int64_t first = 0; first < plan.blocks(); first += kBlocksAtOnce) {
    Launch(kernel, std::min(plan.blocks() - first, kBlocksAtOnce), stream, plan, first);
  }
  // Only a call of few blocks is split, so its rows fit in a grid.
  if (plan.splits > 1) Launch(MergeKernel, plan.rows(), stream, plan);
}

}  // namespace
}  // namespace attention

template <>
bool NeedsFloat64(const AttentionProblem& /*problem*/) {
  return false;
}

template <>
void Run(const AttentionProblem& problem, const Handle& handle) {
  using namespace attention;
  accelerator::Workspace workspace(problem.q.device(), handle);
  const Sequences sequences(problem, workspace);
  const Tensor q =
      problem.appended ? Append(problem, *problem.appended, sequences, workspace) : problem.q;
  if (problem.layout.most_queries == 0 || q.size(-2) == 0) return;

  if (!decode::Takes(problem, sequences)) {
    const Plan plan(problem, sequences, q, prefill::kShape, workspace);
    return Attend(PrefillKernel, plan, workspace.stream());
  }
  const Plan plan(problem, sequences, q, decode::kShape, workspace);
  VisitType(CacheTypes{}, problem.k.dtype(), [&](auto element) {
    Attend(decode::Kernel<decltype(element)>, plan, workspace.stream());
  });
}

}  // namespace infini::ops::cuda
