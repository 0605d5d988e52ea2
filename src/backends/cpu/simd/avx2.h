#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_AVX2_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_AVX2_H_

#include <immintrin.h>

#include "backends/cpu/simd/vector.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kRegisters = 16;

INFINI_OPS_SIMD_INLINE Floats Fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }

INFINI_OPS_SIMD_INLINE Doubles Fma(Doubles a, Doubles b, Doubles c) {
  return _mm256_fmadd_pd(a, b, c);
}

INFINI_OPS_SIMD_INLINE Words ZeroExtend(Halves halves) {
  return BitCast<Words>(_mm256_cvtepu16_epi32(BitCast<__m128i>(halves)));
}

INFINI_OPS_SIMD_INLINE Halves Truncate(Words words) {
  const auto all = BitCast<__m256i>(words);
  return BitCast<Halves>(
      _mm_packus_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1)));
}

INFINI_OPS_SIMD_INLINE Floats FromFloat16(Halves halves) {
  return _mm256_cvtph_ps(BitCast<__m128i>(halves));
}

INFINI_OPS_SIMD_INLINE Halves ToFloat16(Floats values) {
  return BitCast<Halves>(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

INFINI_OPS_SIMD_INLINE __m256i FirstWords(std::int64_t bytes) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(bytes)),
                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

/// Reads only `bytes` bytes; the rest of the vector is zero. Masks are for whole words.
template <class V>
INFINI_OPS_SIMD_INLINE V LoadBytes(const void* from, std::int64_t bytes) {
  if constexpr (sizeof(V) == kVectorBytes) {
    if (bytes % 4 == 0)
      return BitCast<V>(_mm256_maskload_ps(static_cast<const float*>(from), FirstWords(bytes)));
  }
  V value{};
  std::memcpy(&value, from, bytes);
  return value;
}

template <class V>
INFINI_OPS_SIMD_INLINE void StoreBytes(void* to, V value, std::int64_t bytes) {
  if constexpr (sizeof(V) == kVectorBytes) {
    if (bytes % 4 == 0)
      return _mm256_maskstore_ps(static_cast<float*>(to), FirstWords(bytes),
                                 BitCast<__m256>(value));
  }
  std::memcpy(to, &value, bytes);
}

INFINI_OPS_SIMD_INLINE Words ZeroExtendBytes(const std::uint8_t* from) {
  return BitCast<Words>(
      _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
}

INFINI_OPS_SIMD_INLINE void StoreLowBytes(void* to, Words words) {
  const auto halves = BitCast<__m128i>(Truncate(words & 0xffU));
  _mm_storel_epi64(static_cast<__m128i*>(to), _mm_packus_epi16(halves, halves));
}

INFINI_OPS_SIMD_INLINE Words LookUpBytes(const std::uint8_t (&table)[16], Words indices) {
  const __m128i entries = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table));
  return BitCast<Words>(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), BitCast<__m256i>(indices)));
}

#ifdef __AVXVNNI__

INFINI_OPS_SIMD_INLINE Words DotUnsignedBytes(Words sums, Words a, Words b) {
  return BitCast<Words>(
      _mm256_dpbusd_avx_epi32(BitCast<__m256i>(sums), BitCast<__m256i>(a), BitCast<__m256i>(b)));
}

#else

INFINI_OPS_SIMD_INLINE Shorts AddBytePairs(Shorts sums, Words a, Words b) {
  sums += BitCast<Shorts>(_mm256_maddubs_epi16(BitCast<__m256i>(a), BitCast<__m256i>(b)));
  asm("" : "+v"(sums));  // Or sums are added up as a tree, whose leaves spill.
  return sums;
}

INFINI_OPS_SIMD_INLINE Words AddShortPairs(Words sums, Shorts shorts, std::int16_t factor) {
  return sums +
         BitCast<Words>(_mm256_madd_epi16(BitCast<__m256i>(shorts), _mm256_set1_epi16(factor)));
}

#endif

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_AVX2_H_
