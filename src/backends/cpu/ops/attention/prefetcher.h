#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PREFETCHER_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PREFETCHER_H_

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/attention/rows.h"
#include "backends/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

/// Asks for rows a few at a time, between steps of arithmetic: a burst would stall as loads do.
class Prefetcher {
 public:
  /// Spreads the first `count` of `rows` over that many steps.
  void Start(std::int64_t count, const Heads& like, std::int64_t steps) {
    next_ = 0;
    count_ = count;
    per_step_ = DivideRoundingUp(count, steps);
    bytes_ = like.size * static_cast<std::int64_t>(kDataTypeToSize.at(like.dtype));
  }

  INFINI_OPS_SIMD_INLINE void Step() {
    for (const std::int64_t end = std::min(count_, next_ + per_step_); next_ < end; ++next_) {
      for (std::int64_t at = 0; at < bytes_; at += kCacheLineBytes) Prefetch<2>(rows[next_], at);
      Prefetch<2>(rows[next_], bytes_ - 1);
    }
  }

  char* rows[kBlockRows];

 private:
  std::int64_t next_ = 0;
  std::int64_t count_ = 0;
  std::int64_t per_step_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PREFETCHER_H_
