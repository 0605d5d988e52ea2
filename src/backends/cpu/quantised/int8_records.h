#ifndef INFINI_OPS_BACKENDS_CPU_QUANTISED_INT8_RECORDS_H_
#define INFINI_OPS_BACKENDS_CPU_QUANTISED_INT8_RECORDS_H_

// Rounds activations to int8, with a scale for each block.

#include <cstdint>
#include <cstring>
#include <limits>

#include "backends/cpu/quantised/reader.h"
#include "backends/cpu/simd/reduce.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// The last place of this float is worth 1, for integers of up to 22 bits on either side of it.
/// Adding to it rounds a float; adding to its bits converts an integer.
inline constexpr float kIntegerCarrier = 0x1.8p23F;
inline constexpr auto kIntegerCarrierBits = __builtin_bit_cast(std::uint32_t, kIntegerCarrier);

/// One block of one row.
template <int kGroups>
struct Int8Record {
  std::uint32_t steps[kBlockSteps];
  float scale;
  /// What each group's integer sum starts from. It takes the weights' zero out of the inner loop.
  std::uint32_t start[kGroups];
  /// Of each group's integers, to go with the weights' offsets.
  float sum[kGroups];
};

/// Lane `i` of the result is the largest lane of `rows[i]`.
template <int kCount, class V, int kWidth = kCount / 2>
INFINI_OPS_SIMD_INLINE V MaxOfEach(V (&rows)[kCount]) {
  if constexpr (kWidth == 0) {
    return rows[0];
  } else {
    INFINI_OPS_UNROLL for (int row = 0; row < kWidth; ++row) {
      TransposeBlocks<kWidth>(rows[row], rows[row + kWidth]);
      rows[row] = Max(rows[row], rows[row + kWidth]);
    }
    return MaxOfEach<kCount, V, kWidth / 2>(rows);
  }
}

/// Reads a vector's lanes of blocks, whatever `count` is: one lane then works for each.
template <int kGroups>
[[gnu::noinline]] void MakeInt8Records(const float* blocks, std::int64_t count, std::uint32_t zero,
                                       std::uint32_t start, Int8Record<kGroups>* records) {
  using Ints = Vector<std::int32_t>;
  constexpr std::int64_t kCount = kLanes<float>;
  constexpr int kVectors = kBlockSize / kCount;
  // Compared as integers, so that NaN is the largest, and reaches the scale.
  Ints magnitudes[kCount];
  INFINI_OPS_UNROLL for (int i = 0; i < kCount; ++i) {
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      const Ints magnitude = BitCast<Ints>(Load(blocks + (i * kVectors + j) * kCount)) & 0x7fffffff;
      magnitudes[i] = j == 0 ? magnitude : Max(magnitudes[i], magnitude);
    }
  }
  // Below this the scale would be subnormal, and its inverse might not be finite.
  constexpr float kLeast = 127 * std::numeric_limits<float>::min();
  const auto largest = BitCast<Floats>(Max(MaxOfEach(magnitudes), BitCast<Ints>(Splat(kLeast))));
  alignas(kVectorBytes) float inverses[kCount];
  Store(inverses, 127 / largest);

  Words sums[kGroups][kCount];
  INFINI_OPS_UNROLL for (int i = 0; i < kCount; ++i) {
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      const auto rounded = BitCast<Words>(Fma(Load(blocks + (i * kVectors + j) * kCount),
                                              Splat(inverses[i]), Splat(kIntegerCarrier)));
      if (i < count) StoreLowBytes(records[i].steps + j * kCount / kStepSize, rounded);
      Words& sum = sums[j * kGroups / kVectors][i];
      sum = j % (kVectors / kGroups) == 0 ? rounded : sum + rounded;
    }
  }
  alignas(kVectorBytes) float scales[kCount];
  Store(scales, largest / 127);
  for (std::int64_t i = 0; i < count; ++i) records[i].scale = scales[i];
  INFINI_OPS_UNROLL for (int group = 0; group < kGroups; ++group) {
    const Words sum = SumEach(sums[group]) - kBlockSize / kGroups * kIntegerCarrierBits;
    alignas(kVectorBytes) std::uint32_t starts[kCount];
    alignas(kVectorBytes) float as_floats[kCount];
    Store(starts, start - zero * sum);
    Store(as_floats, ToFloats(sum));
    for (std::int64_t i = 0; i < count; ++i) {
      records[i].start[group] = starts[i];
      records[i].sum[group] = as_floats[i];
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_INT8_RECORDS_H_
