#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_AVX2_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_AVX2_H_

#include <immintrin.h>

#define INFINI_OPS_VECTOR_BYTES 32
#include "backends/cpu/simd/vector.h"

namespace infini::ops::cpu::avx2 {

inline constexpr Isa kIsa = Isa::kAvx2;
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

}  // namespace infini::ops::cpu::avx2

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_AVX2_H_
