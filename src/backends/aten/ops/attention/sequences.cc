#include "backends/aten/ops/attention/sequences.h"

#include <optional>
#include <utility>

#include "backends/aten/numbers.h"
#include "core/layout.h"

namespace infini::ops::aten {
namespace {

/// The beginning and the length of each sequence.
std::pair<at::Tensor, at::Tensor> ReadRanges(const NamedIndices& starts, std::int64_t total,
                                             std::int64_t longest) {
  const at::Tensor sums = ReadIntegers(starts.tensor).clamp(0, total).unsqueeze(1);
  const at::Tensor begins = sums.slice(0, 0, -1);
  return {begins, sums.slice(0, 1).sub(begins).clamp_(0, longest)};
}

/// The beginning and the end of each sequence's keys. `zeros` has a row for each.
std::pair<at::Tensor, at::Tensor> ReadKeys(const AttentionProblem& problem,
                                           const at::Tensor& zeros) {
  const SequenceLayout& layout = problem.layout;
  if (layout.key_starts) {
    const std::int64_t total = layout.block_table ? KeyWindow::kUnlimited : Extent(problem.k, 1);
    const auto [begins, counts] = ReadRanges(*layout.key_starts, total, layout.most_keys);
    return layout.block_table ? std::pair(zeros, counts) : std::pair(begins, begins.add(counts));
  }
  const std::int64_t appended = problem.appended ? Extent(problem.appended->k, 1) : 0;
  const at::Tensor ends = layout.key_ends
                              ? ReadColumn(*layout.key_ends).clamp(0, layout.most_keys - appended)
                              : zeros.add(layout.key_end);
  return {layout.key_begins ? ReadColumn(*layout.key_begins).clamp_min(0).minimum(ends) : zeros,
          ends.add(appended)};
}

}  // namespace

at::Tensor ReadColumn(const NamedIndices& indices) {
  return ReadIntegers(indices.tensor).unsqueeze(1);
}

Sequences Sequences::Slice(std::int64_t begin, std::int64_t end) const {
  const auto part = [=](const at::Tensor& rows) { return rows.slice(0, begin, end); };
  return {part(query_begin), part(query_count), part(key_begin), part(key_end), part(pages)};
}

Sequences ReadSequences(const AttentionProblem& problem, const at::Tensor& q) {
  const SequenceLayout& layout = problem.layout;
  const at::Tensor zeros = q.new_zeros({q.size(0), 1}, at::kLong);
  const auto [query_begin, query_count] =
      layout.query_starts ? ReadRanges(*layout.query_starts, q.size(1), layout.most_queries)
                          : std::pair(zeros, zeros.add(q.size(1)));
  const auto [key_begin, key_end] = ReadKeys(problem, zeros);
  at::Tensor pages;
  if (layout.block_table) {
    pages = ReadIntegers(layout.block_table->tensor);
  } else {
    pages = layout.key_rows ? ReadColumn(*layout.key_rows) : CountTo(q.size(0), q).unsqueeze(1);
  }
  return {query_begin, query_count, key_begin, key_end, pages};
}

Places Locate(const AttentionProblem& problem, const Sequences& sequences, const at::Tensor& keys) {
  const at::Tensor is_past = keys.ge(sequences.key_end);
  if (!problem.layout.block_table) return {sequences.pages, keys.masked_fill(is_past, -1)};
  const std::int64_t page_size = Extent(problem.k, 1);
  const at::Tensor rows = CountTo(keys.size(0), keys).unsqueeze(1);
  return {Take(sequences.pages, {rows, keys.div(page_size, "floor")}),
          keys.remainder(page_size).masked_fill_(is_past, -1)};
}

}  // namespace infini::ops::aten
