#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_NON_FINITE_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_NON_FINITE_H_

// A hidden key has weight 0, and 0 times NaN or infinity is NaN. So a block whose results are not
// finite runs again with zeros for such values, and then only the rows that see them get them.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "backends/cpu/ops/attention/scores.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

enum class NonFiniteValues : bool { kAsTheyAre, kAsZeros };

/// `count` is whole vectors, here and below.
inline bool AreFinite(const float* values, std::int64_t count) {
  Floats zeros{};
  for (std::int64_t i = 0; i < count; i += kWidth) zeros += Load(values + i) * 0.0F;
  return SumOfLanes(zeros) == 0;
}

inline void ZeroNonFinite(float* values, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += kWidth) {
    const Floats some = Load(values + i);
    Store(values + i, some * 0.0F == 0.0F ? some : Floats{});
  }
}

/// Adds what `kAsZeros` left out. Its weight is above 0, and so can't change it.
inline void AddNonFiniteValues(const Block& block, KeyRange keys, const Partial& result,
                               float* tile) {
  const Heads& like = block.store.v;
  const std::int64_t pitch = result.pitch;
  const std::int64_t group = block.shape.rows_per_head;
  for (; keys.begin < keys.end; keys.begin += kTileKeys) {
    const std::int64_t count = std::min(kTileKeys, keys.end - keys.begin);
    char* unused[kTileKeys];
    char* values[kTileKeys];
    block.store.Locate(keys.begin, count, unused, values);
    for (std::int64_t head = 0; head < block.shape.key_heads; ++head) {
      for (std::int64_t key = 0; head > 0 && key < count; ++key) values[key] += like.head_stride;
      ReadRows(like, values, count, tile, pitch);
      if (AreFinite(tile, count * pitch)) continue;
      for (std::int64_t row = head * group; row < (head + 1) * group; ++row) {
        float mask[kTileKeys] = {};
        if (block.problem.mask) ReadMask(block, row, keys.begin, count, mask);
        const std::int64_t position = block.position + block.tokens[row];
        for (std::int64_t key = 0; key < count; ++key) {
          const float* const value = tile + key * pitch;
          const bool is_seen =
              mask[key] > kPaddingMask && Sees(block.problem.window, position, keys.begin + key);
          if (!is_seen || AreFinite(value, pitch)) continue;
          for (std::int64_t i = 0; i < like.size; ++i) {
            if (!std::isfinite(value[i])) result.Row(row)[i] += value[i];
          }
        }
      }
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_NON_FINITE_H_
