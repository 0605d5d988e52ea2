#ifndef INFINI_OPS_TESTS_CPP_EMULATED_DOTS_H_
#define INFINI_OPS_TESTS_CPP_EMULATED_DOTS_H_

// Included ahead of every source, this has any processor with AVX2 or AVX-512 run the kernels that
// are written for the dot instructions of that width, with older instructions in their place.

#define INFINI_OPS_ASSUME_DOTS

#ifdef __AVX2__

#include <immintrin.h>

/// Takes even and odd bytes apart, so that nothing saturates.
template <class V, class MultiplyShorts>
V EmulatedByteDot(V sums, V a, V b, const MultiplyShorts& multiply) {
  using Words [[gnu::vector_size(sizeof(V))]] = unsigned;
  using Unsigned [[gnu::vector_size(sizeof(V))]] = unsigned short;
  using Signed [[gnu::vector_size(sizeof(V))]] = short;
  const auto left = Unsigned(a);
  V even = multiply(V(left & 0xff), V(Signed(Unsigned(b) << 8) >> 8));
  V odd = multiply(V(left >> 8), V(Signed(b) >> 8));
  asm("" : "+v"(even), "+v"(odd));  // Or Clang joins each with its sum, in a dot instruction.
  return V(Words(sums) + Words(even) + Words(odd));
}

#endif

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

#ifdef __AVXVNNI__
#define _mm256_dpbusd_avx_epi32(sums, a, b) \
  EmulatedByteDot(sums, a, b, [](__m256i x, __m256i y) { return _mm256_madd_epi16(x, y); })
#endif

#ifdef __AVX512VNNI__
#define _mm512_dpbusd_epi32(sums, a, b) \
  EmulatedByteDot(sums, a, b, [](__m512i x, __m512i y) { return _mm512_madd_epi16(x, y); })
#endif

#ifdef __AVX512BF16__

inline __m512 EmulatedBf16Dot(__m512 sums, __m512i a, __m512i b) {
  const auto upper = [](__m512i pairs) {
    return _mm512_castsi512_ps(pairs & _mm512_set1_epi32(-65536));
  };
  const auto lower = [](__m512i pairs) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(pairs, 16));
  };
  return _mm512_fmadd_ps(lower(a), lower(b), _mm512_fmadd_ps(upper(a), upper(b), sums));
}

#define _mm512_dpbf16_ps(sums, a, b) \
  EmulatedBf16Dot(sums, __builtin_bit_cast(__m512i, a), __builtin_bit_cast(__m512i, b))

#endif

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#endif  // INFINI_OPS_TESTS_CPP_EMULATED_DOTS_H_
