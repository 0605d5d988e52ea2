#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_CACHE_ELEMENTS_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_CACHE_ELEMENTS_H_

// Between floats and the elements of a cache of keys or values: one of `ModelTypes`, or fp8.

#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "backends/cpu/simd/simd.h"
#include "ops/float8_math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <Float8 kItsFormat>
struct Float8Code {
  static constexpr Float8 kFormat = kItsFormat;
  std::uint8_t bits;
};

template <class T>
concept IsFloat8 = requires { T::kFormat; };

struct CacheElement {
  DataType dtype = DataType::kFloat32;
  std::optional<Float8> float8;

  /// Returns `visit(T{})`.
  template <class Visit>
  auto VisitType(const Visit& visit) const {
    if (float8 == Float8::kE4M3) return visit(Float8Code<Float8::kE4M3>{});
    if (float8 == Float8::kE5M2) return visit(Float8Code<Float8::kE5M2>{});
    return ops::VisitType(ModelTypes{}, dtype, visit);
  }
};

/// A byte in the upper half of each lane. GCC makes one instruction of this shuffle, and four of a
/// conversion.
INFINI_OPS_SIMD_INLINE Halves LoadUpperBytes(const void* from) {
  constexpr int kCount = kLanes<float>;
  VectorOf<std::uint8_t, kCount>::Type bytes;
  std::memcpy(&bytes, from, kCount);
  return [&]<int... kByte>(std::integer_sequence<int, kByte...>) INFINI_OPS_INLINE_LAMBDA {
    return BitCast<Halves>(__builtin_shufflevector(bytes, decltype(bytes){},
                                                   (kByte % 2 * kCount + kByte / 2)...))
           << 8;
  }(std::make_integer_sequence<int, 2 * kCount>{});
}

/// A vector of elements, without their scale.
template <class T>
INFINI_OPS_SIMD_INLINE Floats LoadElements(const T* from) {
  if constexpr (IsFloat8<T>) {
    const Halves codes = LoadUpperBytes(from);
    if constexpr (T::kFormat == Float8::kE5M2) return FromFloat16(codes);
    // With a 0 in front of its exponent, a code is a float16 that is 256 times too small. Only
    // NaN's, which is all ones, carries into that bit.
    using Signed = VectorOf<std::int16_t, sizeof(Halves)>::Type;
    const Halves small = BitCast<Halves>(BitCast<Signed>(codes) >> 1) & 0xbfff;
    return FromFloat16(small | ((small + 0x80) & 0x4000)) * 256.0F;
  } else {
    return Load(from);
  }
}

/// The same for up to `count` that are `step` apart, with zeros in the lanes past them.
template <class T>
INFINI_OPS_SIMD_INLINE Floats LoadElements(const T* from, std::int64_t count, std::int64_t step) {
  if constexpr (IsFloat8<T>) {
    T lanes[kLanes<float>] = {};
    for (std::int64_t i = 0; i < count && i < kLanes<float>; ++i) lanes[i] = from[i * step];
    return LoadElements(lanes);
  } else {
    return step == 1 ? Load(from, count) : Gather(from, count, step);
  }
}

/// Rounds `count` floats, over `scale` if they go to fp8. `to` has room for whole vectors.
inline void RoundToElements(CacheElement element, const float* from, std::int64_t count,
                            float scale, void* to) {
  element.VisitType([&]<class T>(T) {
    for (std::int64_t i = 0; i < count; i += kLanes<float>) {
      const Floats values = Load(from + i, count - i);
      if constexpr (IsFloat8<T>) {
        StoreLowBytes(static_cast<T*>(to) + i, RoundToFloat8<T::kFormat, Words>(values / scale));
      } else {
        Store(static_cast<T*>(to) + i, values);
      }
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_CACHE_ELEMENTS_H_
