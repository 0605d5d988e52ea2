#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_AVX512_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_AVX512_H_

#include <immintrin.h>

#include "backends/cpu/simd/vector.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kRegisters = 32;

INFINI_OPS_SIMD_INLINE Floats Fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }

INFINI_OPS_SIMD_INLINE Doubles Fma(Doubles a, Doubles b, Doubles c) {
  return _mm512_fmadd_pd(a, b, c);
}

INFINI_OPS_SIMD_INLINE Floats MinusNearestInteger(Floats x) { return _mm512_reduce_ps(x, 0); }
INFINI_OPS_SIMD_INLINE Doubles MinusNearestInteger(Doubles x) { return _mm512_reduce_pd(x, 0); }

INFINI_OPS_SIMD_INLINE Floats TimesPowerOfTwo(Floats x, Floats power) {
  return _mm512_scalef_ps(x, power);
}

INFINI_OPS_SIMD_INLINE Doubles TimesPowerOfTwo(Doubles x, Doubles power) {
  return _mm512_scalef_pd(x, power);
}

INFINI_OPS_SIMD_INLINE Words ZeroExtend(Halves halves) {
  return BitCast<Words>(_mm512_cvtepu16_epi32(BitCast<__m256i>(halves)));
}

INFINI_OPS_SIMD_INLINE Halves Truncate(Words words) {
  return BitCast<Halves>(_mm512_cvtepi32_epi16(BitCast<__m512i>(words)));
}

INFINI_OPS_SIMD_INLINE Floats FromFloat16(Halves halves) {
  return _mm512_cvtph_ps(BitCast<__m256i>(halves));
}

INFINI_OPS_SIMD_INLINE Halves ToFloat16(Floats values) {
  return BitCast<Halves>(_mm512_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

INFINI_OPS_SIMD_INLINE std::uint64_t FirstBits(std::int64_t count) {
  return _bzhi_u64(~std::uint64_t{0}, count);
}

/// Reads only `bytes` bytes; the rest of the vector is zero.
template <class V>
INFINI_OPS_SIMD_INLINE V LoadBytes(const void* from, std::int64_t bytes) {
  if constexpr (sizeof(V) == 64) {
    return BitCast<V>(_mm512_maskz_loadu_epi8(FirstBits(bytes), from));
  } else {
    return BitCast<V>(_mm256_maskz_loadu_epi8(FirstBits(bytes), from));
  }
}

template <class V>
INFINI_OPS_SIMD_INLINE void StoreBytes(void* to, V value, std::int64_t bytes) {
  if constexpr (sizeof(V) == 64) {
    _mm512_mask_storeu_epi8(to, FirstBits(bytes), BitCast<__m512i>(value));
  } else {
    _mm256_mask_storeu_epi8(to, FirstBits(bytes), BitCast<__m256i>(value));
  }
}

INFINI_OPS_SIMD_INLINE Words ZeroExtendBytes(const std::uint8_t* from) {
  return BitCast<Words>(
      _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
}

INFINI_OPS_SIMD_INLINE void StoreLowBytes(void* to, Words words) {
  _mm_storeu_si128(static_cast<__m128i*>(to), _mm512_cvtepi32_epi8(BitCast<__m512i>(words)));
}

INFINI_OPS_SIMD_INLINE Words LookUpBytes(const std::uint8_t (&table)[16], Words indices) {
  const __m128i entries = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table));
  return BitCast<Words>(
      _mm512_shuffle_epi8(_mm512_broadcast_i32x4(entries), BitCast<__m512i>(indices)));
}

#ifdef __AVX512VNNI__

INFINI_OPS_SIMD_INLINE Words DotUnsignedBytes(Words sums, Words a, Words b) {
  return BitCast<Words>(
      _mm512_dpbusd_epi32(BitCast<__m512i>(sums), BitCast<__m512i>(a), BitCast<__m512i>(b)));
}

#else

INFINI_OPS_SIMD_INLINE Shorts AddBytePairs(Shorts sums, Words a, Words b) {
  sums += BitCast<Shorts>(_mm512_maddubs_epi16(BitCast<__m512i>(a), BitCast<__m512i>(b)));
  asm("" : "+v"(sums));  // Or sums are added up as a tree, whose leaves spill.
  return sums;
}

INFINI_OPS_SIMD_INLINE Words AddShortPairs(Words sums, Shorts shorts, std::int16_t factor) {
  return sums +
         BitCast<Words>(_mm512_madd_epi16(BitCast<__m512i>(shorts), _mm512_set1_epi16(factor)));
}

#endif

#ifdef __AVX512BF16__

/// Each word holds two bfloat16 values; both products are added to its lane of `c`.
INFINI_OPS_SIMD_INLINE Floats Fma(Words a, Words b, Floats c) {
  return _mm512_dpbf16_ps(c, BitCast<__m512bh>(a), BitCast<__m512bh>(b));
}

#endif

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_AVX512_H_
