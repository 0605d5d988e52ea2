#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SEQUENCES_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SEQUENCES_H_

// The sequences of a call, from its index tensors.

#include <cstdint>
#include <span>

#include "ops/attention.h"

namespace infini::ops::cpu::attention {

struct Sequence {
  /// Its place in the batch, and in the first dimension of a k that has no pages.
  std::int64_t index;
  std::int64_t key_row;
  std::int64_t first_query;
  std::int64_t queries;
  /// Appended keys included.
  KeyRange keys;
  std::int64_t first_position;
  /// Those that some query sees.
  KeyRange visible;
};

/// Refuses any index that would be used and is out of range. The result is valid until this
/// thread's next call.
std::span<const Sequence> ReadSequences(const AttentionProblem& problem);

/// Element `offset` of an index tensor. A uint64 past the range of int64 comes out negative.
std::int64_t IndexAt(const Tensor& indices, std::int64_t offset);

}  // namespace infini::ops::cpu::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SEQUENCES_H_
