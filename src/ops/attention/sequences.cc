#include "ops/attention/sequences.h"

#include "core/errors.h"
#include "ops/host_values.h"

namespace infini::ops {
namespace {

std::int64_t ReadIndex(const NamedIndices& indices, std::int64_t at, std::int64_t least,
                       std::int64_t most) {
  const std::int64_t value = LookUp(indices.tensor, at);
  if (value < least || value > most) {
    RefuseValue(indices.name, '[', at, "] is ", value, "; expected ", least, " to ", most);
  }
  return value;
}

/// Sequence `index` of prefix sums that count `total` tokens at most.
KeyRange ReadRange(const NamedIndices& starts, std::int64_t index, std::int64_t total,
                   std::int64_t longest) {
  const std::int64_t begin = ReadIndex(starts, index, 0, total);
  const std::int64_t end = ReadIndex(starts, index + 1, begin, total);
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
                               ? ReadIndex(*layout.key_ends, index, 0, layout.most_keys - appended)
                               : layout.key_end;
  return {layout.key_begins ? ReadIndex(*layout.key_begins, index, 0, end) : 0, end + appended};
}

void CheckPages(const NamedIndices& table, const Tensor& pages, std::int64_t index, KeyRange keys) {
  if (keys.begin == keys.end) return;
  const std::int64_t last = (keys.end - 1) / Extent(pages, 1);
  for (std::int64_t at = keys.begin / Extent(pages, 1); at <= last; ++at) {
    ReadPage(table, pages, index, at);
  }
}

}  // namespace

std::int64_t BatchSize(const AttentionProblem& problem) {
  std::int64_t size = 1;
  for (Tensor::Index axis = 0; axis + 3 < std::ssize(problem.q.shape()); ++axis) {
    size *= Extent(problem.q, axis);
  }
  return size;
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
  RequirePositions(problem, keys.end - appended);
  const std::int64_t row =
      layout.key_rows ? ReadIndex(*layout.key_rows, index, 0, Extent(problem.k, 0) - 1) : index;
  return {index, row,  queries.begin,
          count, keys, problem.aligns_first_query ? 0 : keys.end - count};
}

std::int64_t ReadPage(const NamedIndices& table, const Tensor& pages, std::int64_t index,
                      std::int64_t at) {
  const auto page = NumberAt<std::int64_t>(
      table.tensor, index * table.tensor.stride(0) + at * table.tensor.stride(1));
  if (page < 0 || page >= Extent(pages, 0)) {
    RefuseValue(table.name, '[', index, ", ", at, "] is ", page, "; expected 0 to ",
                Extent(pages, 0) - 1);
  }
  return page;
}

KeyRange VisibleKeys(KeyWindow window, const Sequence& sequence) {
  if (sequence.queries == 0) return {};
  const std::int64_t first = sequence.first_position;
  return VisibleKeys(window, sequence.keys, first, first + sequence.queries - 1);
}

void RequirePositions(const AttentionProblem& problem, std::int64_t end) {
  const auto& appended = problem.appended;
  if (!appended || !appended->rotary) return;
  const AttentionRotary& rotary = *appended->rotary;
  const std::int64_t needed = end + rotary.RowsFor(Extent(problem.q, 1), Extent(appended->k, 1));
  if (needed <= Extent(rotary.cos, 0)) return;
  RefuseValue("rotary_cos is ", rotary.cos.shape(), "; expected ", needed,
              " positions or more, for a sequence of ", end);
}

void CheckValues(const AttentionProblem& problem) {
  const std::int64_t appended = problem.appended ? Extent(problem.appended->k, 1) : 0;
  for (std::int64_t index = 0, batch = BatchSize(problem); index < batch; ++index) {
    const Sequence sequence = ReadSequence(problem, index);
    if (const auto& table = problem.layout.block_table) {
      CheckPages(*table, problem.k, index, VisibleKeys(problem.window, sequence));
      CheckPages(*table, problem.k, index, {sequence.keys.end - appended, sequence.keys.end});
    }
  }
}

}  // namespace infini::ops
