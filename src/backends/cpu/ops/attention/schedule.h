#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCHEDULE_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCHEDULE_H_

// Divides a call into blocks, and long contexts into splits, and shares those among threads.
// Both depend only on a sequence's own sizes, so neither the thread count nor the other sequences
// can change a bit of its result.

#include <cstdint>

#include "backends/cpu/ops/attention/block.h"

namespace infini::ops::cpu::attention {

/// A length in floats that is whole cache lines, and so whole vectors.
constexpr std::int64_t Padded(std::int64_t floats) { return RoundUp(floats, 16); }

/// The softmax of a block's rows over some keys, not yet divided: with `weight` the exponential of
/// a score less the row's `maxima`, `sums` has the weights' sum, and a row that of weight · value.
struct Partial {
  static std::int64_t FloatsFor(std::int64_t rows, std::int64_t value_size) {
    return Padded(rows) * (2 + Padded(value_size));
  }

  Partial(float* memory, const Block& block)
      : maxima(memory),
        sums(maxima + Padded(block.rows)),
        values(sums + Padded(block.rows)),
        pitch(Padded(block.out.size)) {}

  float* Row(std::int64_t row) const { return values + row * pitch; }

  float* maxima;
  float* sums;
  float* values;
  std::int64_t pitch;
};

/// What one ISA supplies.
struct Kernels {
  std::int64_t workspace_floats;
  /// Stores the appended tokens of one key head.
  void (*append)(const AttentionProblem&, const Sequence&, std::int64_t head, float* workspace);
  void (*attend)(const Block&, KeyRange keys, const Partial& result, float* workspace);
  void (*merge)(const Block&, const Partial& into, const Partial& from);
  /// Divides, and writes the outputs.
  void (*finish)(const Block&, const Partial&);
};

void RunBlocks(const AttentionProblem& problem, const Kernels& kernels);

}  // namespace infini::ops::cpu::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCHEDULE_H_
