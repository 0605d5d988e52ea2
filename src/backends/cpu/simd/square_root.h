#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_SQUARE_ROOT_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_SQUARE_ROOT_H_

#include <cmath>

#include "backends/cpu/simd/simd.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

#if defined(__AVX512F__)
INFINI_OPS_SIMD_INLINE Floats SquareRoot(Floats x) { return _mm512_sqrt_ps(x); }
INFINI_OPS_SIMD_INLINE Doubles SquareRoot(Doubles x) { return _mm512_sqrt_pd(x); }
#elif defined(__AVX2__)
INFINI_OPS_SIMD_INLINE Floats SquareRoot(Floats x) { return _mm256_sqrt_ps(x); }
INFINI_OPS_SIMD_INLINE Doubles SquareRoot(Doubles x) { return _mm256_sqrt_pd(x); }
#else
/// Without `errno`, compilers make one instruction of this.
template <class V>
INFINI_OPS_SIMD_INLINE V SquareRoot(V x) {
  INFINI_OPS_UNROLL for (unsigned i = 0; i < sizeof(x) / sizeof(x[0]); ++i) x[i] = std::sqrt(x[i]);
  return x;
}
#endif

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_SQUARE_ROOT_H_
