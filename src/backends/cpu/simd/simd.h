#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_SIMD_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_SIMD_H_

// Loads, stores and shuffles for the ISA that the including `.simd.cc` file is being compiled for.
// 16-bit floats widen to float as they are loaded, and round to nearest even as they are stored.

#include INFINI_OPS_ISA_HEADER

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "backends/cpu/scratch.h"
#include "core/dtypes.h"
#include "core/half_bits.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// The vector in which values stored as `T` are computed, and its number of lanes.
template <class T>
using Wide = Vector<ComputeType<T>>;
template <class T>
inline constexpr std::int64_t kLanes = kVectorBytes / sizeof(ComputeType<T>);

/// Those lanes as they lie in memory.
template <class T>
using Stored = std::conditional_t<kIsHalf<T>, Halves, Wide<T>>;

template <class T>
inline constexpr std::int64_t kBytes = sizeof(T);

template <class T>
INFINI_OPS_SIMD_INLINE Vector<T> Splat(T value) {
  return value - Vector<T>{};  // Unlike adding 0, this keeps -0, so it costs no arithmetic.
}

/// For a value that is read once and used often: on x86, GCC would read it again for each use.
template <class V>
INFINI_OPS_SIMD_INLINE V InRegister(V value) {
#ifdef __x86_64__
  asm("" : "+v"(value));
#endif
  return value;
}

template <class T>
INFINI_OPS_SIMD_INLINE Wide<T> Widen(Stored<T> stored) {
  if constexpr (std::is_same_v<T, Float16>) {
    return FromFloat16(stored);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return WidenBFloat16<Floats>(ZeroExtend(stored));
  } else {
    return stored;
  }
}

template <class T>
INFINI_OPS_SIMD_INLINE Stored<T> Narrow(Wide<T> values) {
  if constexpr (std::is_same_v<T, Float16>) {
    return ToFloat16(values);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return Truncate(RoundToBFloat16<Words>(values));
  } else {
    return values;
  }
}

template <class T>
INFINI_OPS_SIMD_INLINE Wide<T> Load(const T* from) {
  Stored<T> stored;
  std::memcpy(&stored, from, sizeof(stored));
  return Widen<T>(stored);
}

template <class T>
INFINI_OPS_SIMD_INLINE void Store(T* to, Wide<T> values) {
  const Stored<T> stored = Narrow<T>(values);
  std::memcpy(static_cast<void*>(to), &stored, sizeof(stored));
}

/// Reads up to `count` elements, and gives zeros in the lanes past them.
template <class T>
INFINI_OPS_SIMD_INLINE Wide<T> Load(const T* from, std::int64_t count) {
  if (count >= kLanes<T>) return Load(from);
  return Widen<T>(LoadBytes<Stored<T>>(from, count * kBytes<T>));
}

template <class T>
INFINI_OPS_SIMD_INLINE void Store(T* to, Wide<T> values, std::int64_t count) {
  if (count >= kLanes<T>) return Store(to, values);
  StoreBytes(to, Narrow<T>(values), count * kBytes<T>);
}

template <class T>
[[gnu::noinline]] Wide<T> Gather(const T* from, std::int64_t count, std::int64_t stride) {
  T lanes[kLanes<T>] = {};
  for (std::int64_t i = 0; i < count && i < kLanes<T>; ++i) lanes[i] = from[i * stride];
  return Load(lanes);
}

template <class T>
[[gnu::noinline]] void Scatter(T* to, Wide<T> values, std::int64_t count, std::int64_t stride) {
  T lanes[kLanes<T>];
  Store(lanes, values);
  for (std::int64_t i = 0; i < count && i < kLanes<T>; ++i) to[i * stride] = lanes[i];
}

/// The `Math` of an element function in src/ops that needs only this, on single vectors.
struct VectorMath {
  template <class V>
  INFINI_OPS_SIMD_INLINE static V Fma(V a, V b, V c) {
    return INFINI_OPS_ISA::Fma(a, b, c);
  }
};

/// Treats `upper` and `lower` as rows of 2×2 blocks of `kWidth` lanes, and transposes each block.
template <int kWidth, class V>
INFINI_OPS_SIMD_INLINE void TransposeBlocks(V& upper, V& lower) {
  constexpr int kCount = sizeof(V) / sizeof(upper[0]);
  [&]<int... kLane>(std::integer_sequence<int, kLane...>) __attribute__((always_inline)) {
    const V left = __builtin_shufflevector(upper, lower,
                                           (kLane & kWidth ? kCount + kLane - kWidth : kLane)...);
    lower = __builtin_shufflevector(upper, lower,
                                    (kLane & kWidth ? kCount + kLane : kLane + kWidth)...);
    upper = left;
  }(std::make_integer_sequence<int, kCount>{});
}

template <int kCount, class V, int kWidth = kCount / 2>
INFINI_OPS_SIMD_INLINE void Transpose(V (&rows)[kCount]) {
  if constexpr (kWidth > 0) {
    INFINI_OPS_UNROLL for (int row = 0; row < kCount; ++row) {
      if (!(row & kWidth)) TransposeBlocks<kWidth>(rows[row], rows[row | kWidth]);
    }
    Transpose<kCount, V, kWidth / 2>(rows);
  }
}

/// Lane `i` of the result is the sum of the lanes of `rows[i]`, added pairwise.
template <int kCount, class V, int kWidth = kCount / 2>
INFINI_OPS_SIMD_INLINE V SumEach(V (&rows)[kCount]) {
  if constexpr (kWidth == 0) {
    return rows[0];
  } else {
    INFINI_OPS_UNROLL for (int row = 0; row < kWidth; ++row) {
      TransposeBlocks<kWidth>(rows[row], rows[row + kWidth]);
      rows[row] += rows[row + kWidth];
    }
    return SumEach<kCount, V, kWidth / 2>(rows);
  }
}

/// Asks for the line `bytes` past `base` in the given cache level. Any address is safe.
template <int kLevel>
INFINI_OPS_SIMD_INLINE void Prefetch(const void* base, std::int64_t bytes = 0) {
  // As an integer, since the address may lie outside every object.
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + bytes;
  __builtin_prefetch(BitCast<const void*>(address), 0, 4 - kLevel);
}

/// The same for `kCount` elements, from `offset` elements past `base`.
template <int kLevel, std::int64_t kCount, class T>
INFINI_OPS_SIMD_INLINE void PrefetchElements(const T* base, std::int64_t offset = 0) {
  INFINI_OPS_UNROLL for (std::int64_t at = 0; at < kCount * kBytes<T>; at += kCacheLineBytes) {
    Prefetch<kLevel>(base, offset * kBytes<T> + at);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

namespace infini::ops::cpu {
using namespace INFINI_OPS_ISA;
}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_SIMD_H_
