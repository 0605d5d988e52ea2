#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_SEQUENCES_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_SEQUENCES_CUH_

// The sequences of a call, from its index tensors. No index is used before it is checked here,
// and a bad one raises an error flag.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "backends/cuda/error_flag.h"
#include "backends/cuda/ops/attention/operands.cuh"

namespace infini::ops::cuda::attention {

/// The offsets of a key and its value, which are `kAbsent` together.
struct KeyPlace {
  std::int64_t k;
  std::int64_t v;
};

class Sequences {
 public:
  Batch batch;
  Operand k;
  Operand v;

  Sequences(const AttentionProblem& problem, accelerator::Workspace& workspace)
      : batch(problem.q),
        k(problem.k),
        v(problem.v),
        query_starts_(TableOf(problem.layout.query_starts)),
        key_starts_(TableOf(problem.layout.key_starts)),
        key_ends_(TableOf(problem.layout.key_ends)),
        key_begins_(TableOf(problem.layout.key_begins)),
        key_rows_(TableOf(problem.layout.key_rows)),
        pages_(TableOf(problem.layout.block_table)),
        page_size_(pages_.given ? Extent(problem.k, 1) : 1),
        tokens_(Extent(problem.q, -3)),
        rows_(Extent(problem.k, 0)),
        slots_(pages_.given ? KeyWindow::kUnlimited : Extent(problem.k, -3)),
        key_end_(problem.layout.key_end),
        most_queries_(problem.layout.most_queries),
        most_keys_(problem.layout.most_keys),
        last_end_(most_keys_),
        aligns_first_query_(problem.aligns_first_query),
        bad_sequence_(ErrorFlagFor(Fault::kSequence, problem.q.device())),
        bad_page_(ErrorFlagFor(Fault::kPage, problem.q.device())) {
    if (const auto& float8 = problem.float8) {
      k = Operand(problem.k, float8->format, float8->k_scale, workspace);
      v = Operand(problem.v, float8->format, float8->v_scale, workspace);
    }
    if (!problem.appended) return;
    appended_ = Extent(problem.appended->k, 1);
    last_end_ -= appended_;
    if (const auto& rotary = problem.appended->rotary) {
      last_end_ = std::min(last_end_, Extent(rotary->cos, 0) - rotary->RowsFor(tokens_, appended_));
    }
  }

  /// With bad prefix sums for its queries it has none. With any other bad index it has no keys.
  INFINI_OPS_KERNEL_INLINE Sequence operator[](std::int64_t index) const {
    const KeyRange queries = query_starts_.given
                                 ? RangeAt(query_starts_, index, tokens_, most_queries_)
                                 : KeyRange{0, tokens_};
    const std::int64_t count = queries.end - queries.begin;
    const std::int64_t row = key_rows_.given ? key_rows_.IndexAt(index) : index;
    const bool has_row = !key_rows_.given || IsWithin(row, 0, rows_ - 1);
    const KeyRange keys = has_row ? KeysAt(index) : Rejected();
    const std::int64_t first_position = aligns_first_query_ ? 0 : keys.end - count;
    return {index, has_row ? row : 0, queries.begin, count, keys, first_position};
  }

  /// Of one of the sequence's keys, in a paged cache. It is -1 if it is out of range.
  INFINI_OPS_KERNEL_INLINE std::int64_t PageOf(const Sequence& sequence, std::int64_t key) const {
    page_size_.Split(key);
    const std::int64_t page = pages_.IndexAt(sequence.index, key);
    if (IsWithin(page, 0, rows_ - 1)) return page;
    *bad_page_ = 1;
    return -1;
  }

  /// Of one of the sequence's keys. It is absent if its page is out of range.
  INFINI_OPS_KERNEL_INLINE KeyPlace Locate(const Sequence& sequence, std::int64_t key,
                                           std::int64_t head) const {
    const std::int64_t row = pages_.given ? PageOf(sequence, key) : sequence.key_row;
    if (row < 0) return {kAbsent, kAbsent};
    const std::int64_t slot = pages_.given ? page_size_.Split(key) : key;
    return {batch.OffsetOf(k, row) + k.OffsetOf(slot, head),
            batch.OffsetOf(v, row) + v.OffsetOf(slot, head)};
  }

 private:
  static Table TableOf(const std::optional<NamedIndices>& indices) {
    return indices ? Table(indices->tensor) : Table();
  }

  INFINI_OPS_KERNEL_INLINE static bool IsWithin(std::int64_t value, std::int64_t least,
                                                std::int64_t most) {
    return least <= value && value <= most;
  }

  INFINI_OPS_KERNEL_INLINE KeyRange Rejected() const {
    *bad_sequence_ = 1;
    return {};
  }

  /// Sequence `index` of prefix sums that count `total` tokens at most.
  INFINI_OPS_KERNEL_INLINE KeyRange RangeAt(const Table& starts, std::int64_t index,
                                            std::int64_t total, std::int64_t longest) const {
    const std::int64_t begin = starts.IndexAt(index);
    const std::int64_t end = starts.IndexAt(index + 1);
    const bool fits = IsWithin(begin, 0, end) && end <= total && end - begin <= longest;
    return fits ? KeyRange{begin, end} : Rejected();
  }

  INFINI_OPS_KERNEL_INLINE KeyRange KeysAt(std::int64_t index) const {
    if (key_starts_.given) {
      const KeyRange keys = RangeAt(key_starts_, index, slots_, most_keys_);
      return pages_.given ? KeyRange{0, keys.end - keys.begin} : keys;
    }
    const std::int64_t begin = key_begins_.given ? key_begins_.IndexAt(index) : 0;
    const std::int64_t end = key_ends_.given ? key_ends_.IndexAt(index) : key_end_;
    const bool fits = IsWithin(begin, 0, end) && end <= last_end_;
    return fits ? KeyRange{begin, end + appended_} : Rejected();
  }

  Table query_starts_;
  Table key_starts_;
  Table key_ends_;
  Table key_begins_;
  Table key_rows_;
  Table pages_;
  Divisor page_size_;
  std::int64_t tokens_;
  std::int64_t rows_;
  std::int64_t slots_;
  std::int64_t key_end_;
  std::int64_t most_queries_;
  std::int64_t most_keys_;
  /// The last end that leaves room for the new tokens, in the cache and in the rotary tables.
  std::int64_t last_end_;
  std::int64_t appended_ = 0;
  bool aligns_first_query_;
  ErrorFlag bad_sequence_;
  ErrorFlag bad_page_;
};

}  // namespace infini::ops::cuda::attention

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_SEQUENCES_CUH_
