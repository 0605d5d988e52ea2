#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCHEDULE_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCHEDULE_H_

// Runs the tasks of a call on threads.

#include <cstdint>

#include "backends/cpu/ops/attention/block.h"

namespace infini::ops::cpu::attention {

/// What one ISA supplies.
struct Kernels {
  std::int64_t workspace_floats;
  /// Stores the appended tokens of one key head.
  void (*append)(const AttentionProblem&, const Sequence&, std::int64_t head, float* workspace);
  /// Goes through the splits of `keys`, and merges them as `merge` would.
  void (*attend)(const Block&, KeyRange keys, const Partial& result, float* workspace);
  void (*merge)(const Block&, const Partial& into, const Partial& from);
  /// Divides, and writes the outputs.
  void (*finish)(const Block&, const Partial&, float* workspace);
};

void RunBlocks(const AttentionProblem& problem, const Kernels& kernels);

}  // namespace infini::ops::cpu::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCHEDULE_H_
