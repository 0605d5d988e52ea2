#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_VECTOR_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_VECTOR_H_

// Vectors are the compilers' own, with arithmetic, comparisons and `?:` built in. An ISA's header
// adds only what those can't say. All of it lives in a namespace named after the ISA, or the
// linker could hand one ISA's copy of a function to a machine that has only another.

#include <cstdint>
#include <cstring>

#include "backends/cpu/isa.h"

#define INFINI_OPS_SIMD_INLINE [[gnu::always_inline]] inline
#define INFINI_OPS_INLINE_LAMBDA __attribute__((always_inline))
/// Goes before a loop over an array of vectors: only when it is unrolled do they stay in registers.
#define INFINI_OPS_UNROLL _Pragma("GCC unroll 32")

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr Isa kIsa = IsaNamed(INFINI_OPS_ISA_NAME);
inline constexpr int kVectorBytes = TraitsOf(kIsa).vector_bytes;

template <class T, int kBytes>
struct VectorOf {
  using Type [[gnu::vector_size(kBytes)]] = T;
};

template <class T>
using Vector = typename VectorOf<T, kVectorBytes>::Type;

using Floats = Vector<float>;
using Doubles = Vector<double>;
using Words = Vector<std::uint32_t>;
/// Twice as many 16-bit values as `Floats` has lanes.
using Shorts = Vector<std::uint16_t>;
/// As many 16-bit values as `Floats` has lanes.
using Halves = VectorOf<std::uint16_t, kVectorBytes / 2>::Type;

template <class To, class From>
INFINI_OPS_SIMD_INLINE To BitCast(From value) {
  return __builtin_bit_cast(To, value);
}

#ifdef __AVX2__  // Its header defines `LoadBytes` and `StoreBytes`.

/// Whether part of a vector of 32-bit or wider lanes loads and stores about as fast as all of it.
inline constexpr bool kHasMasks = true;

#else

inline constexpr bool kHasMasks = false;

/// Reads only `bytes` bytes; the rest of the vector is zero.
template <class V>
INFINI_OPS_SIMD_INLINE V LoadBytes(const void* from, std::int64_t bytes) {
  V value{};
  std::memcpy(&value, from, bytes);
  return value;
}

template <class V>
INFINI_OPS_SIMD_INLINE void StoreBytes(void* to, V value, std::int64_t bytes) {
  std::memcpy(to, &value, bytes);
}

#endif

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_VECTOR_H_
