#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PLAN_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PLAN_H_

// Divides a call into tasks. How it does so changes no arithmetic: see order.h.

#include <cstdint>
#include <span>

#include "backends/cpu/ops/attention/block.h"
#include "backends/cpu/scratch.h"

namespace infini::ops::cpu::attention {

/// One block over all of its splits; or over one, if they are scattered among threads.
struct Task {
  static constexpr std::int64_t kAllSplits = -1;

  const Sequence& sequence;
  BlockShape shape;
  std::int64_t split;
  /// For one split: how many its block has, the number of that block among the scattered ones, and
  /// where that block's results start in the memory that threads share.
  std::int64_t splits;
  std::int64_t scattered_block;
  std::int64_t first_float;
};

class Plan {
 public:
  explicit Plan(const AttentionProblem& problem);

  Task operator[](std::int64_t task) const;

  std::span<Sequence> sequences;
  int threads = 1;
  std::int64_t tasks = 0;
  std::int64_t scattered_blocks = 0;
  std::int64_t scattered_floats = 0;

 private:
  /// Of one sequence.
  struct Division {
    /// For each key head.
    std::int64_t rows = 0;
    std::int64_t splits = 1;
    double work = 0;
    bool scattered = false;
    std::int64_t heads_per_block = 1;
    std::int64_t head_blocks = 0;
    std::int64_t row_blocks = 0;
    std::int64_t floats_per_block = 0;
    std::int64_t first_task = 0;
    std::int64_t first_scattered_block = 0;
    std::int64_t first_float = 0;
  };

  Division Measure(const Sequence& sequence) const;
  void Divide(Division& division, std::int64_t wanted_tasks);

  const AttentionProblem& problem_;
  const std::int64_t key_heads_;
  const Scratch memory_;
  std::span<Division> divisions_;
};

}  // namespace infini::ops::cpu::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PLAN_H_
