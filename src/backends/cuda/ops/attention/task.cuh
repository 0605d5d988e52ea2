#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_TASK_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_TASK_CUH_

// What the decode and prefill kernels share: a block's task, the places of its rows and keys, and
// the writing of its results.

#include <cstdint>

#include "backends/cuda/ops/attention/plan.cuh"

namespace infini::ops::cuda::attention {

/// It lives in shared memory, for a block that takes `kRows` rows and `kColumns` columns of the
/// output through tiles of `kKeys` keys. Only `Begin` has barriers.
template <int kRows, int kKeys, int kColumns>
struct Task {
  Sequence sequence;
  std::int64_t key_head;
  std::int64_t first_row;
  std::int64_t first_column;
  std::int64_t split;
  KeyRange keys;
  int rows;
  /// The call's scale, and those of an fp8 cache.
  float score_scale;
  float value_scale;

  std::int64_t q_offsets[kRows];
  std::int64_t mask_offsets[kRows];
  std::int64_t k_offsets[kKeys];
  std::int64_t v_offsets[kKeys];
  std::int64_t result_offsets[kRows];
  /// What each row's sums of values are to be multiplied by: after a tile's softmax, to suit its
  /// new maximum; after `EndRow`, to be the result.
  float factors[kRows];

  /// The whole block calls it. False if the block has no rows, as its sequence is a short one.
  INFINI_OPS_KERNEL_INLINE bool Begin(const Plan& plan, std::int64_t block) {
    if (threadIdx.x == 0) Assign(plan, block);
    __syncthreads();
    if (rows == 0) return false;
    if (const int row = threadIdx.x; row < kRows) {
      q_offsets[row] = row < rows ? plan.OffsetOf(plan.q, sequence, QueryOf(plan, row)) : kAbsent;
      if (row < rows && plan.mask.data != nullptr) {
        mask_offsets[row] = plan.OffsetOf(plan.mask, sequence, QueryOf(plan, row));
      }
    }
    __syncthreads();
    return true;
  }

  INFINI_OPS_KERNEL_INLINE Query QueryOf(const Plan& plan, int row) const {
    const std::int64_t token = (first_row + row) / plan.group;
    return {token, (key_head - token) * plan.group + first_row + row};
  }

  /// Finds the tile from `first` on, and returns how many keys it has. The rest are absent, so no
  /// slot outside the task's keys is ever read. So is a key that no row sees: its weights of 0
  /// would not keep out a NaN in its value.
  INFINI_OPS_KERNEL_INLINE int LocateKeys(const Plan& plan, std::int64_t first) {
    const int count = static_cast<int>(Least(keys.end - first, kKeys));
#pragma unroll 1
    for (int key = threadIdx.x; key < kKeys; key += kBlockThreads) {
      const bool is_seen = key < count && (plan.mask.data == nullptr || IsSeen(plan, first + key));
      const KeyPlace place = is_seen ? plan.sequences.Locate(sequence, first + key, key_head)
                                     : KeyPlace{kAbsent, kAbsent};
      k_offsets[key] = place.k;
      v_offsets[key] = place.v;
    }
    return count;
  }

  /// One thread calls it for each row that there is.
  INFINI_OPS_KERNEL_INLINE void EndRow(const Plan& plan, int row, float maximum, float sum) {
    const Query query = QueryOf(plan, row);
    factors[row] = sum == 0 ? 0 : value_scale / sum;
    if (plan.splits > 1) {
      const std::int64_t offset = plan.PartialOffset(sequence, query, split);
      result_offsets[row] = offset + Plan::kTotals;
      if (first_column > 0) return;
      plan.partials[offset] = maximum;
      plan.partials[offset + 1] = sum;
    } else {
      result_offsets[row] = plan.OffsetOf(plan.out, sequence, query);
      if (first_column > 0 || plan.lse.data == nullptr) return;
      plan.lse.Write(plan.OffsetOf(plan.lse, sequence, query), maximum + logf(sum));
    }
  }

  /// Writes `kCount` of the task's columns from `first` on, whose weighted sums of values are
  /// `sum_at(row, column - first)`.
  template <int kCount, class SumAt>
  INFINI_OPS_KERNEL_INLINE void Write(const Plan& plan, int first, const SumAt& sum_at) const {
#pragma unroll 1
    for (int i = threadIdx.x; i < rows * kCount; i += kBlockThreads) {
      const int row = i / kCount;
      const std::int64_t column = first_column + first + i % kCount;
      if (column >= plan.out.size) continue;
      // In a row that sees nothing, a weight of 0 may have met a NaN.
      const float result = factors[row] == 0 ? 0 : factors[row] * sum_at(row, i % kCount);
      if (plan.splits > 1) {
        plan.partials[result_offsets[row] + column] = result;
      } else {
        plan.out.Write(result_offsets[row] + column * plan.out.step, result);
      }
    }
  }

 private:
  /// For a call with a mask.
  INFINI_OPS_KERNEL_INLINE bool IsSeen(const Plan& plan, std::int64_t key) const {
#pragma unroll 1
    for (int row = rows - 1; row >= 0; --row) {
      if (plan.MaskAt(mask_offsets[row], key) == kHidden) continue;
      if (Sees(plan.window, sequence.first_position + QueryOf(plan, row).token, key)) return true;
    }
    return false;
  }

  INFINI_OPS_KERNEL_INLINE void Assign(const Plan& plan, std::int64_t block) {
    const auto next_digit = [&block](std::int64_t base) {
      const std::int64_t digit = block % base;
      block /= base;
      return digit;
    };
    // Blocks that read the same keys run together, and so find them in L2. The last rows go first:
    // under a causal mask they take longest.
    first_row = (plan.row_tiles - 1 - next_digit(plan.row_tiles)) * kRows;
    first_column = next_digit(plan.slices) * kColumns;
    key_head = next_digit(plan.key_heads);
    split = next_digit(plan.splits);
    sequence = plan.sequences[block];
    const std::int64_t rows_left = sequence.queries * plan.group - first_row;
    rows = rows_left > 0 ? static_cast<int>(Least(rows_left, kRows)) : 0;
    if (rows == 0) return;

    score_scale = plan.scale * plan.sequences.k.FactorOf(key_head);
    value_scale = plan.sequences.v.FactorOf(key_head);
    const KeyRange seen =
        VisibleKeys(plan.window, sequence.keys, sequence.first_position + QueryOf(plan, 0).token,
                    sequence.first_position + QueryOf(plan, rows - 1).token);
    // Whole steps of either kernel, at the usual head sizes.
    constexpr std::int64_t kGranule = 64;
    const std::int64_t round = plan.splits * kGranule;
    const std::int64_t share = (seen.end - seen.begin + round - 1) / round * kGranule;
    keys = {seen.begin + split * share, Least(seen.begin + (split + 1) * share, seen.end)};
  }
};

}  // namespace infini::ops::cuda::attention

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_TASK_CUH_
