#ifndef INFINI_OPS_TESTS_CPP_EMULATED_BF16_DOT_H_
#define INFINI_OPS_TESTS_CPP_EMULATED_BF16_DOT_H_

// Included ahead of every source, this has any processor with AVX-512 run the kernels that are
// written for the bfloat16 dot instruction, with two FMAs in its place.

#define INFINI_OPS_ASSUME_BF16_DOT

#ifdef __AVX512BF16__

#include <immintrin.h>

inline __m512 EmulatedBf16Dot(__m512 sums, __m512i a, __m512i b) {
  const auto upper = [](__m512i pairs) {
    return _mm512_castsi512_ps(pairs & _mm512_set1_epi32(-65536));
  };
  const auto lower = [](__m512i pairs) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(pairs, 16));
  };
  return _mm512_fmadd_ps(lower(a), lower(b), _mm512_fmadd_ps(upper(a), upper(b), sums));
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
#define _mm512_dpbf16_ps(sums, a, b) \
  EmulatedBf16Dot(sums, __builtin_bit_cast(__m512i, a), __builtin_bit_cast(__m512i, b))

#endif

#endif  // INFINI_OPS_TESTS_CPP_EMULATED_BF16_DOT_H_
