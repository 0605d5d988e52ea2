#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_PLAN_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_PLAN_CUH_

// How a call is shared among blocks, from sizes that the host knows. A row is one query head of one
// token. A block takes some of the rows that share a key head, and one split of the keys they see.

#include <algorithm>
#include <cstdint>

#include "backends/common/workspace.h"
#include "backends/cuda/ops/attention/sequences.cuh"

namespace infini::ops::cuda::attention {

/// What a block of a kernel can take, and how many of them keep the largest devices busy.
struct BlockShape {
  int rows;
  int columns;
  std::int64_t wanted_blocks;
};

// A shorter split spends more on starting and merging than on its keys.
inline constexpr std::int64_t kLeastSplitKeys = 256;
// Enough for one sequence with a few key heads to fill a device.
inline constexpr std::int64_t kMostSplits = 64;

inline constexpr float kHidden = -kPositiveInfinity<float>;

/// A row, with its token counted from the start of its sequence.
struct Query {
  std::int64_t token;
  std::int64_t head;
};

struct Plan {
  static constexpr int kTotals = 2;

  Sequences sequences;
  Operand q;
  Operand out;
  /// These two have null data if they are not given.
  Operand lse;
  Operand mask;
  Table slopes;
  KeyWindow window;
  float scale;
  float softcap;

  /// Query heads for each key head.
  std::int64_t group;
  std::int64_t row_tiles;
  /// Of the output's columns.
  std::int64_t slices;
  std::int64_t key_heads;
  std::int64_t splits = 1;
  std::int64_t most_queries;
  /// With several splits, [B, most_queries, H, splits, kTotals + out.size]: each split's greatest
  /// score, its sum of weights, and its result as if it had all the keys.
  float* partials = nullptr;

  /// There is at least one row. `queries` take the place of the problem's.
  Plan(const AttentionProblem& problem, const Sequences& all_sequences, const Tensor& queries,
       BlockShape shape, accelerator::Workspace& workspace)
      : sequences(all_sequences),
        q(queries),
        out(problem.out),
        lse(problem.lse ? Operand(WithHeadsOfOne(*problem.lse)) : Operand()),
        mask(problem.mask ? Operand(*problem.mask) : Operand()),
        slopes(problem.alibi_slopes ? Table(*problem.alibi_slopes) : Table()),
        window(problem.window),
        scale(problem.scale),
        softcap(problem.softcap),
        group(Extent(queries, -2) / Extent(problem.k, -2)),
        row_tiles(DivideRoundingUp(problem.layout.most_queries * group, shape.rows)),
        slices(std::max<std::int64_t>(DivideRoundingUp(out.size, shape.columns), 1)),
        key_heads(Extent(problem.k, -2)),
        most_queries(problem.layout.most_queries) {
    const std::int64_t wanted =
        std::min({shape.wanted_blocks / blocks(),
                  DivideRoundingUp(problem.layout.most_keys, kLeastSplitKeys), kMostSplits});
    if (wanted > 1) Split(wanted, workspace);
  }

  std::int64_t blocks() const {
    return sequences.batch.count() * splits * key_heads * slices * row_tiles;
  }

  std::int64_t rows() const { return sequences.batch.count() * most_queries * key_heads * group; }

  /// Of a head of q, out, lse or the mask.
  INFINI_OPS_KERNEL_INLINE std::int64_t OffsetOf(const Operand& operand, const Sequence& sequence,
                                                 Query query) const {
    return sequences.batch.OffsetOf(operand, sequence.index) +
           operand.OffsetOf(sequence.first_query + query.token, query.head);
  }

  /// What the mask adds to the score of `key`, in the row that starts at `offset`.
  INFINI_OPS_KERNEL_INLINE float MaskAt(std::int64_t offset, std::int64_t key) const {
    offset += key * mask.step;
    if (mask.dtype != DataType::kUInt8) return mask.FloatAt(offset);
    return static_cast<const std::uint8_t*>(mask.data)[offset] != 0 ? 0 : kHidden;
  }

  INFINI_OPS_KERNEL_INLINE std::int64_t PartialOffset(const Sequence& sequence, Query query,
                                                      std::int64_t split) const {
    const std::int64_t token = sequence.index * most_queries + query.token;
    return ((token * key_heads * group + query.head) * splits + split) * (kTotals + out.size);
  }

 private:
  static Tensor WithHeadsOfOne(const Tensor& lse) {
    return lse.View({lse.size(0), lse.size(1), lse.size(2), 1},
                    {lse.stride(0), lse.stride(1), lse.stride(2), 1});
  }

  void Split(std::int64_t wanted, accelerator::Workspace& workspace) {
    const auto split_bytes =
        static_cast<std::size_t>(rows() * (kTotals + out.size)) * sizeof(float);
    const std::size_t affordable = workspace.Affordable(wanted * split_bytes) / split_bytes;
    if (affordable < 2) return;
    splits = static_cast<std::int64_t>(affordable);
    partials = static_cast<float*>(workspace.Take(affordable * split_bytes));
  }
};

}  // namespace infini::ops::cuda::attention

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_PLAN_CUH_
