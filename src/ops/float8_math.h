#ifndef INFINI_OPS_OPS_FLOAT8_MATH_H_
#define INFINI_OPS_OPS_FLOAT8_MATH_H_

// Rounding to the 8-bit floats of a quantised cache, for the CPU and for devices. Without branches,
// so that it serves one value (`float`, `std::uint32_t`) and a SIMD vector.

#include <cstdint>
#include <cstring>

#include "core/kernel_inline.h"

namespace infini::ops {

/// Named by their exponent and mantissa bits. E4M3 is the kind with no infinity, `e4m3fn`.
enum class Float8 : std::uint8_t { kE4M3, kE5M2 };

/// To nearest even, in the low byte. What is too large, infinity included, gives the largest finite
/// value; NaN gives 0x7f, with its sign.
template <Float8 kFormat, class Bits, class Float>
INFINI_OPS_KERNEL_INLINE Bits RoundToFloat8(Float value) {
  constexpr bool kE4M3 = kFormat == Float8::kE4M3;
  constexpr std::uint32_t kDropped = kE4M3 ? 20 : 21;
  constexpr std::uint32_t kRebias = (127U - (kE4M3 ? 7U : 15U)) << 23U;
  constexpr std::uint32_t kLargest = kE4M3 ? 0x7e : 0x7b;
  // The float whose last place is worth the smallest subnormal: adding it has the hardware round.
  constexpr float kRounder = kE4M3 ? 0x1p14F : 0x1p7F;

  Bits bits;
  std::memcpy(&bits, &value, sizeof(bits));
  const Bits magnitude = bits & 0x7fffffffU;
  const Float shifted = (value < 0 ? -value : value) + kRounder;
  Bits subnormal;
  std::memcpy(&subnormal, &shifted, sizeof(subnormal));
  const Bits almost_half = (magnitude >> kDropped & 1U) + ((1U << (kDropped - 1)) - 1);
  const Bits normal = (magnitude - kRebias + almost_half) >> kDropped;
  const Bits rounded = magnitude < kRebias + (1U << 23U) ? subnormal & 0xffU : normal;
  const Bits finite = rounded > kLargest ? Bits{} + kLargest : rounded;
  return (magnitude > 0x7f800000U ? Bits{} + 0x7fU : finite) | (bits >> 24U & 0x80U);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_FLOAT8_MATH_H_
