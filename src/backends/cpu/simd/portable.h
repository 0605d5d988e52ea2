#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_PORTABLE_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_PORTABLE_H_

#include "backends/cpu/simd/vector.h"
#include "core/half_bits.h"

namespace infini::ops::cpu::portable {

inline constexpr int kRegisters = 16;

/// Rounds twice: a fused multiply-add in software would be many times slower.
template <class V>
INFINI_OPS_SIMD_INLINE V Fma(V a, V b, V c) {
  return a * b + c;
}

INFINI_OPS_SIMD_INLINE Words ZeroExtend(Halves halves) {
  return __builtin_convertvector(halves, Words);
}

INFINI_OPS_SIMD_INLINE Halves Truncate(Words words) {
  return __builtin_convertvector(words, Halves);
}

INFINI_OPS_SIMD_INLINE Floats FromFloat16(Halves halves) {
  return WidenFloat16<Floats>(ZeroExtend(halves));
}

INFINI_OPS_SIMD_INLINE Halves ToFloat16(Floats values) {
  return Truncate(RoundToFloat16<Words>(values));
}

/// A byte for each lane.
INFINI_OPS_SIMD_INLINE Words ZeroExtendBytes(const std::uint8_t* from) {
  return Words{from[0], from[1], from[2], from[3]};
}

INFINI_OPS_SIMD_INLINE void StoreLowBytes(void* to, Words words) {
  for (int lane = 0; lane < 4; ++lane) {
    static_cast<std::uint8_t*>(to)[lane] = static_cast<std::uint8_t>(words[lane]);
  }
}

/// Each byte of `indices` is below 16.
inline Words LookUpBytes(const std::uint8_t (&table)[16], Words indices) {
  auto bytes = BitCast<Vector<std::uint8_t>>(indices);
  for (int i = 0; i < kVectorBytes; ++i) bytes[i] = table[bytes[i]];
  return BitCast<Words>(bytes);
}

/// Adds the products of `a`'s unsigned bytes with `b`'s signed ones, two to a lane.
INFINI_OPS_SIMD_INLINE Shorts AddBytePairs(Shorts sums, Words a, Words b) {
  const auto upper = [](Shorts x) {
    return BitCast<Shorts>(BitCast<Vector<std::int16_t>>(x) >> 8);
  };
  const auto left = BitCast<Shorts>(a);
  const auto right = BitCast<Shorts>(b);
  return sums + (left & 0xff) * upper(right << 8) + (left >> 8) * upper(right);
}

/// Adds `factor` times the signed shorts, two to a lane.
INFINI_OPS_SIMD_INLINE Words AddShortPairs(Words sums, Shorts shorts, std::int16_t factor) {
  const auto upper = [](Words x) { return BitCast<Words>(BitCast<Vector<std::int32_t>>(x) >> 16); };
  const auto pairs = BitCast<Words>(shorts);
  return sums + (upper(pairs << 16U) + upper(pairs)) * static_cast<std::uint32_t>(factor);
}

}  // namespace infini::ops::cpu::portable

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_PORTABLE_H_
