#include <algorithm>
#include <cmath>

#include "backends/cpu/ops/attention/few_rows.h"
#include "backends/cpu/ops/attention/many_rows.h"
#include "backends/cpu/ops/attention/schedule.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {
namespace {

template <NonFiniteValues kNonFinite>
void Attend(const Block& block, KeyRange keys, const Partial& result, float* workspace) {
  block.shape.rows_per_head < kManyRows
      ? FewRows(block, result, workspace, kNonFinite).Attend(keys)
      : ManyRows(block, result, workspace, kNonFinite).Attend(keys);
}

void Finish(const Block& block, const Partial& result, float* workspace) {
  if (!AreFinite(result.values, block.rows * result.pitch)) {
    Attend<NonFiniteValues::kAsZeros>(block, block.Keys(), result, workspace);
    AddNonFiniteValues(block, block.Keys(), result, workspace);
  }
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const float sum = result.sums[row];
    // Weights that all underflowed may have met a NaN.
    if (sum == 0) std::fill_n(result.Row(row), result.pitch, 0.0F);
    WriteRow(block.out, block.Row(block.out, row), result.Row(row),
             sum == 0 ? 1 : block.ValueScale(row) / sum);
    if (block.problem.lse) block.WriteLse(row, result.maxima[row] + std::log(sum));
  }
}

void RunKernels(const AttentionProblem& problem) {
  const std::int64_t key_size = Extent(problem.k, -1);
  const std::int64_t value_size = Extent(problem.v, -1);
  const std::int64_t workspace_floats = std::max(FewRows::WorkspaceFloats(key_size, value_size),
                                                 ManyRows::WorkspaceFloats(key_size, value_size));
  RunBlocks(problem,
            {workspace_floats, Append, Attend<NonFiniteValues::kAsTheyAre>, Merge, Finish});
}

}  // namespace
}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

namespace infini::ops::cpu {

template <>
void Run<kIsa>(const AttentionProblem& problem) {
  INFINI_OPS_ISA::attention::RunKernels(problem);
}

}  // namespace infini::ops::cpu
