#ifndef INFINI_OPS_BACKENDS_CPU_OPS_TOPK_RANKING_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_TOPK_RANKING_H_

// Ranks the elements of a row one at a time, whatever their dtype.

#include <cstdint>

#include "core/layout.h"
#include "ops/topk.h"

namespace infini::ops::cpu {

struct Ranked {
  /// Larger is better.
  std::uint64_t key;
  std::int64_t position;
};

/// The room that `RankRow` needs.
inline std::int64_t RankingCapacity(const TopkProblem& problem) {
  return 2 * Extent(problem.values, -1) + 64;
}

/// Starts `ranked` with the best k, in order, of `count` elements: those in `positions`, which
/// ascend, or else the whole row.
void RankRow(const TopkProblem& problem, std::int64_t row, const std::int32_t* positions,
             std::int64_t count, Ranked* ranked);

/// Writes the elements at the first k positions as the row's results.
void WriteRanked(const TopkProblem& problem, std::int64_t row, const Ranked* ranked);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_TOPK_RANKING_H_
