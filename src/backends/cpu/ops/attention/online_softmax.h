#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ONLINE_SOFTMAX_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ONLINE_SOFTMAX_H_

// How the softmax over some keys takes in that over more, for a row in each lane.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/attention/scores.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

/// Takes in a tile, whose weights are relative to the new `maximum` and add up to `sum`. Returns
/// what brings the earlier results to that maximum.
INFINI_OPS_SIMD_INLINE Floats AddTile(float* maxima, float* sums, Floats maximum, Floats sum) {
  const Floats shrink = Weights(Load(maxima) - maximum);
  Store(maxima, maximum);
  Store(sums, Fma(Load(sums), shrink, sum));
  return shrink;
}

/// What brings the results of the earlier splits, and those of the next, to their common maximum.
struct MergeFactors {
  INFINI_OPS_SIMD_INLINE Floats Merged(Floats own_result, Floats next_result) const {
    return Fma(own_result, own, next_result * next);
  }

  Floats own;
  Floats next;
};

INFINI_OPS_SIMD_INLINE MergeFactors AddSplit(float* maxima, float* sums, Floats next_maximum,
                                             Floats next_sum) {
  const Floats maximum = Max(Load(maxima), next_maximum);
  const MergeFactors factors{Weights(Load(maxima) - maximum), Weights(next_maximum - maximum)};
  Store(maxima, maximum);
  Store(sums, factors.Merged(Load(sums), next_sum));
  return factors;
}

inline void Merge(const Block& block, const Partial& into, const Partial& next) {
  for (std::int64_t first = 0; first < block.rows; first += kWidth) {
    const MergeFactors factors = AddSplit(into.maxima + first, into.sums + first,
                                          Load(next.maxima + first), Load(next.sums + first));
    for (std::int64_t lane = 0; lane < std::min(kWidth, block.rows - first); ++lane) {
      const MergeFactors of_row{Splat(factors.own[lane]), Splat(factors.next[lane])};
      float* const row = into.Row(first + lane);
      const float* const more = next.Row(first + lane);
      for (std::int64_t i = 0; i < into.pitch; i += kWidth) {
        Store(row + i, of_row.Merged(Load(row + i), Load(more + i)));
      }
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ONLINE_SOFTMAX_H_
