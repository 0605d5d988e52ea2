#ifndef INFINI_OPS_OPS_ATTENTION_SEQUENCES_H_
#define INFINI_OPS_OPS_ATTENTION_SEQUENCES_H_

// The sequences of a call whose index tensors are in the host's memory.

#include <cstdint>

#include "ops/attention.h"

namespace infini::ops {

std::int64_t BatchSize(const AttentionProblem& problem);

/// Refuses a length, a prefix sum, a row or a rotary position that is out of range.
Sequence ReadSequence(const AttentionProblem& problem, std::int64_t index);

/// Entry `at` in the table of sequence `index`. Refuses one that is not among `pages`.
std::int64_t ReadPage(const NamedIndices& table, const Tensor& pages, std::int64_t index,
                      std::int64_t at);

/// The keys that some query of the sequence sees.
KeyRange VisibleKeys(KeyWindow window, const Sequence& sequence);

/// That the rotary tables, if there are any, reach far enough for a sequence of `end` old keys.
void RequirePositions(const AttentionProblem& problem, std::int64_t end);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_SEQUENCES_H_
