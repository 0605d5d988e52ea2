#include "backends/cpu/ops/attention/sequences.h"

#include <algorithm>
#include <vector>

#include "core/dtypes.h"
#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops::cpu::attention {
namespace {

std::int64_t Read(const NamedIndices& indices, std::int64_t at, std::int64_t least,
                  std::int64_t most) {
  const std::int64_t value = IndexAt(indices.tensor, at * indices.tensor.stride(0));
  if (value < least || value > most) {
    RefuseValue(indices.name, '[', at, "] is ", value, "; expected ", least, " to ", most);
  }
  return value;
}

/// Sequence `index` of prefix sums that count `total` tokens at most.
KeyRange ReadRange(const NamedIndices& starts, std::int64_t index, std::int64_t total,
                   std::int64_t longest) {
  const std::int64_t begin = Read(starts, index, 0, total);
  const std::int64_t end = Read(starts, index + 1, begin, total);
  if (end - begin > longest) {
    RefuseValue(starts.name, " gives sequence ", index, " a length of ", end - begin,
                "; expected at most ", longest, ", by max_seqlen and the room for it");
  }
  return {begin, end};
}

KeyRange ReadKeys(const AttentionProblem& problem, std::int64_t index, std::int64_t appended) {
  const SequenceLayout& layout = problem.layout;
  if (layout.key_starts) {
    const std::int64_t total = layout.block_table ? KeyWindow::kUnlimited : Extent(problem.k, 1);
    const KeyRange keys = ReadRange(*layout.key_starts, index, total, layout.most_keys);
    return layout.block_table ? KeyRange{0, keys.end - keys.begin} : keys;
  }
  const std::int64_t end = layout.key_ends
                               ? Read(*layout.key_ends, index, 0, layout.most_keys - appended)
                               : layout.key_end;
  return {layout.key_begins ? Read(*layout.key_begins, index, 0, end) : 0, end + appended};
}

void CheckPages(const NamedIndices& table, const Tensor& pages, std::int64_t index, KeyRange keys) {
  if (keys.begin == keys.end) return;
  const std::int64_t last = (keys.end - 1) / Extent(pages, 1);
  for (std::int64_t at = keys.begin / Extent(pages, 1); at <= last; ++at) {
    const std::int64_t page =
        IndexAt(table.tensor, index * table.tensor.stride(0) + at * table.tensor.stride(1));
    if (page < 0 || page >= Extent(pages, 0)) {
      RefuseValue(table.name, '[', index, ", ", at, "] is ", page, "; expected 0 to ",
                  Extent(pages, 0) - 1);
    }
  }
}

void CheckPositions(const AttentionRotary& rotary, const Sequence& sequence,
                    std::int64_t appended) {
  const std::int64_t by_queries = rotary.query_step ? sequence.queries : sequence.queries > 0;
  const std::int64_t needed = sequence.keys.end - appended + std::max(appended, by_queries);
  if (needed <= Extent(rotary.cos, 0)) return;
  RefuseValue("rotary_cos is ", rotary.cos.shape(), "; expected ", needed,
              " positions or more, for sequence ", sequence.index);
}

Sequence ReadSequence(const AttentionProblem& problem, std::int64_t index) {
  const SequenceLayout& layout = problem.layout;
  const std::int64_t appended = problem.appended ? Extent(problem.appended->k, 1) : 0;
  KeyRange queries{0, Extent(problem.q, -3)};
  if (layout.query_starts) {
    queries = ReadRange(*layout.query_starts, index, queries.end, layout.most_queries);
  }
  const std::int64_t count = queries.end - queries.begin;
  const KeyRange keys = ReadKeys(problem, index, appended);
  const std::int64_t first = problem.aligns_first_query ? 0 : keys.end - count;
  const Sequence sequence{
      index,
      layout.key_rows ? Read(*layout.key_rows, index, 0, Extent(problem.k, 0) - 1) : index,
      queries.begin,
      count,
      keys,
      first,
      count > 0 ? VisibleKeys(problem.window, keys, first, first + count - 1) : KeyRange{}};

  if (layout.block_table) {
    CheckPages(*layout.block_table, problem.k, index, sequence.visible);
    CheckPages(*layout.block_table, problem.k, index, {keys.end - appended, keys.end});
  }
  if (problem.appended && problem.appended->rotary) {
    CheckPositions(*problem.appended->rotary, sequence, appended);
  }
  return sequence;
}

}  // namespace

std::span<const Sequence> ReadSequences(const AttentionProblem& problem) {
  std::int64_t batch = 1;
  for (Tensor::Index axis = 0; axis + 3 < std::ssize(problem.q.shape()); ++axis) {
    batch *= Extent(problem.q, axis);
  }
  thread_local std::vector<Sequence> sequences;
  sequences.clear();
  for (std::int64_t index = 0; index < batch; ++index) {
    sequences.push_back(ReadSequence(problem, index));
  }
  return sequences;
}

std::int64_t IndexAt(const Tensor& indices, std::int64_t offset) {
  return VisitType(IndexTypes{}, indices.dtype(), [&]<class T>(T) {
    return static_cast<std::int64_t>(indices.data_as<T>()[offset]);
  });
}

}  // namespace infini::ops::cpu::attention
