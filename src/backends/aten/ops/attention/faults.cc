#include "backends/aten/ops/attention/faults.h"

#include <cstdint>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/ops/attention/sequences.h"
#include "backends/aten/views.h"
#include "core/layout.h"

namespace infini::ops::aten {
namespace {

std::int64_t AppendedCount(const AttentionProblem& problem) {
  return problem.appended ? Extent(problem.appended->k, 1) : 0;
}

/// An index that `ReadSequences` had to change was out of range.
at::Tensor AreBadSequences(const AttentionProblem& problem, const Sequences& sequences) {
  const SequenceLayout& layout = problem.layout;
  at::Tensor is_bad = sequences.key_end.new_zeros(sequences.key_end.sizes(), at::kBool);
  if (layout.query_starts) {
    const at::Tensor sums = ReadColumn(*layout.query_starts);
    is_bad.logical_or_(sums.slice(0, 0, -1).ne(sequences.query_begin))
        .logical_or_(sums.diff(1, 0).ne(sequences.query_count));
  }
  if (layout.key_starts) {
    const at::Tensor sums = ReadColumn(*layout.key_starts);
    const at::Tensor begins = sums.slice(0, 0, -1);
    is_bad.logical_or_(layout.block_table ? begins.lt(0) : begins.ne(sequences.key_begin))
        .logical_or_(sums.diff(1, 0).ne(sequences.key_end.sub(sequences.key_begin)));
  }
  const at::Tensor old_end = sequences.key_end.sub(AppendedCount(problem));
  if (layout.key_ends) is_bad.logical_or_(ReadColumn(*layout.key_ends).ne(old_end));
  if (layout.key_begins) is_bad.logical_or_(ReadColumn(*layout.key_begins).ne(sequences.key_begin));
  if (layout.key_rows) {
    is_bad.logical_or_(sequences.pages.lt(0)).logical_or_(sequences.pages.ge(Extent(problem.k, 0)));
  }
  if (const auto& appended = problem.appended; appended && appended->rotary) {
    const AttentionRotary& rotary = *appended->rotary;
    const std::int64_t needed = rotary.RowsFor(Extent(problem.q, 1), Extent(appended->k, 1));
    is_bad.logical_or_(old_end.gt(Extent(rotary.cos, 0) - needed));
  }
  return is_bad;
}

/// Only the pages of keys that are seen or appended count.
at::Tensor AreBadPages(const AttentionProblem& problem, const Sequences& sequences) {
  const at::Tensor& end = sequences.key_end;
  const at::Tensor reach = sequences.query_count.add(problem.window.left)
                               .masked_fill_(sequences.query_count.eq(0), 0)
                               .clamp_min_(AppendedCount(problem));
  const at::Tensor first = end.sub(reach).maximum(sequences.key_begin);
  const std::int64_t page_size = Extent(problem.k, 1);
  const at::Tensor starts = CountTo(sequences.pages.size(1), end).mul_(page_size);
  const at::Tensor is_used = starts.maximum(first).lt(starts.add(page_size).minimum(end));
  return sequences.pages.lt(0)
      .logical_or_(sequences.pages.ge(Extent(problem.k, 0)))
      .logical_and_(is_used);
}

}  // namespace

void FlagBadIndices(const AttentionProblem& problem) {
  const SequenceLayout& layout = problem.layout;
  const bool has_indices = layout.query_starts || layout.key_starts || layout.key_ends ||
                           layout.key_begins || layout.key_rows || layout.block_table;
  if (!has_indices && !problem.appended) return;
  const Sequences sequences = ReadSequences(problem, Read(problem.q));
  FlagAny(Fault::kSequence, AreBadSequences(problem, sequences));
  if (layout.block_table) FlagAny(Fault::kPage, AreBadPages(problem, sequences));
}

}  // namespace infini::ops::aten
