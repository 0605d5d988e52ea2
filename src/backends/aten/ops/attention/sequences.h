#ifndef INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_SEQUENCES_H_
#define INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_SEQUENCES_H_

// A `SequenceLayout` as tensors that stay on the device, with every value forced into its range.

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "backends/aten/indexing.h"
#include "ops/attention.h"

namespace infini::ops::aten {

/// int64, with a row for each sequence. All but `pages` have one column.
struct Sequences {
  at::Tensor query_begin;
  at::Tensor query_count;
  at::Tensor key_begin;
  /// Appended keys included.
  at::Tensor key_end;
  /// The pages that hold its keys. In a cache without pages, its row is its one page.
  at::Tensor pages;

  Sequences Slice(std::int64_t begin, std::int64_t end) const;
};

/// As int64, with a row for each, and not yet forced into any range.
at::Tensor ReadColumn(const NamedIndices& indices);

/// `q` is `[B, tokens, H, D]`.
Sequences ReadSequences(const AttentionProblem& problem, const at::Tensor& q);

/// Where `keys`, `[B, count]`, are in k and v. One past its sequence's end is in no place.
Places Locate(const AttentionProblem& problem, const Sequences& sequences, const at::Tensor& keys);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_SEQUENCES_H_
