#include <algorithm>
#include <cmath>

#include "backends/cpu/ops/attention/few_rows.h"
#include "backends/cpu/ops/attention/many_rows.h"
#include "backends/cpu/ops/attention/schedule.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {
namespace {

void Attend(const Block& block, KeyRange keys, const Partial& result, float* workspace) {
  const auto attend = [&](NonFiniteValues non_finite) {
    block.shape.rows_per_head < kManyRows
        ? FewRows(block, result, workspace, non_finite).Attend(keys)
        : ManyRows(block, result, workspace, non_finite).Attend(keys);
  };
  attend(NonFiniteValues::kAsTheyAre);
  const bool all_see_all = !block.problem.mask && block.tokens[block.rows - 1] == 0;
  if (all_see_all || AreFinite(result.values, block.rows * result.pitch)) return;
  attend(NonFiniteValues::kAsZeros);
  AddNonFiniteValues(block, keys, result, workspace);
}

void Merge(const Block& block, const Partial& into, const Partial& from) {
  for (std::int64_t first = 0; first < block.rows; first += kWidth) {
    const Floats maxima = Max(Load(into.maxima + first), Load(from.maxima + first));
    const Floats own = Weights(Load(into.maxima + first) - maxima);
    const Floats other = Weights(Load(from.maxima + first) - maxima);
    Store(into.maxima + first, maxima);
    Store(into.sums + first, Fma(Load(into.sums + first), own, Load(from.sums + first) * other));
    for (std::int64_t lane = 0; lane < std::min(kWidth, block.rows - first); ++lane) {
      float* const row = into.Row(first + lane);
      const float* const more = from.Row(first + lane);
      for (std::int64_t i = 0; i < into.pitch; i += kWidth) {
        Store(row + i, Fma(Load(row + i), Splat(own[lane]), Load(more + i) * other[lane]));
      }
    }
  }
}

void Finish(const Block& block, const Partial& result) {
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const float sum = result.sums[row];
    // Weights that all underflowed may have met a NaN.
    if (sum == 0) std::fill_n(result.Row(row), result.pitch, 0.0F);
    WriteRow(block.out, block.Row(block.out, row), result.Row(row), sum == 0 ? 1 : 1 / sum);
    if (block.problem.lse) block.WriteLse(row, result.maxima[row] + std::log(sum));
  }
}

void RunKernels(const AttentionProblem& problem) {
  const std::int64_t key_size = Extent(problem.k, -1);
  const std::int64_t value_size = Extent(problem.v, -1);
  const std::int64_t workspace_floats = std::max(FewRows::WorkspaceFloats(key_size, value_size),
                                                 ManyRows::WorkspaceFloats(key_size, value_size));
  RunBlocks(problem, {workspace_floats, Append, Attend, Merge, Finish});
}

}  // namespace
}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

namespace infini::ops::cpu {

template <>
void Run<kIsa>(const AttentionProblem& problem) {
  INFINI_OPS_ISA::attention::RunKernels(problem);
}

}  // namespace infini::ops::cpu
