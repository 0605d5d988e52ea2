#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_AVX512_BF16_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_AVX512_BF16_H_

#define INFINI_OPS_BF16_DOT
#include "backends/cpu/simd/avx512.h"

namespace infini::ops::cpu::avx512_bf16 {

/// Each word holds two bfloat16 values; both products are added to its lane of `c`.
INFINI_OPS_SIMD_INLINE Floats Fma(Words a, Words b, Floats c) {
  return _mm512_dpbf16_ps(c, BitCast<__m512bh>(a), BitCast<__m512bh>(b));
}

}  // namespace infini::ops::cpu::avx512_bf16

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_AVX512_BF16_H_
