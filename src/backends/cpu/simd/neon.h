#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_NEON_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_NEON_H_

#include <arm_neon.h>

#include "backends/cpu/simd/vector.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kRegisters = 32;

INFINI_OPS_SIMD_INLINE Floats Fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }

INFINI_OPS_SIMD_INLINE Doubles Fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }

INFINI_OPS_SIMD_INLINE Words ZeroExtend(Halves halves) { return vmovl_u16(halves); }

INFINI_OPS_SIMD_INLINE Halves Truncate(Words words) { return vmovn_u32(words); }

INFINI_OPS_SIMD_INLINE Floats FromFloat16(Halves halves) {
  return vcvt_f32_f16(vreinterpret_f16_u16(halves));
}

INFINI_OPS_SIMD_INLINE Halves ToFloat16(Floats values) {
  return vreinterpret_u16_f16(vcvt_f16_f32(values));
}

INFINI_OPS_SIMD_INLINE Words ZeroExtendBytes(const std::uint8_t* from) {
  std::uint32_t bytes;
  std::memcpy(&bytes, from, sizeof(bytes));
  return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
}

INFINI_OPS_SIMD_INLINE void StoreLowBytes(void* to, Words words) {
  const uint8x8_t bytes = vmovn_u16(vcombine_u16(vmovn_u32(words), vdup_n_u16(0)));
  std::memcpy(to, &bytes, 4);
}

INFINI_OPS_SIMD_INLINE Words LookUpBytes(const std::uint8_t (&table)[16], Words indices) {
  return BitCast<Words>(vqtbl1q_u8(vld1q_u8(table), BitCast<uint8x16_t>(indices)));
}

INFINI_OPS_SIMD_INLINE Words DotSignedBytes(Words sums, Words a, Words b) {
  const auto left = BitCast<int8x16_t>(a);
  const auto right = BitCast<int8x16_t>(b);
#ifdef __ARM_FEATURE_DOTPROD
  return BitCast<Words>(vdotq_s32(BitCast<int32x4_t>(sums), left, right));
#else
  // With b within ±127, two products fit in 16 bits.
  const int16x8_t pairs =
      vpaddq_s16(vmull_s8(vget_low_s8(left), vget_low_s8(right)), vmull_high_s8(left, right));
  return BitCast<Words>(vpadalq_s16(BitCast<int32x4_t>(sums), pairs));
#endif
}

#ifdef __ARM_FEATURE_MATMUL_INT8

INFINI_OPS_SIMD_INLINE Words MultiplyByteMatrices(Words sums, Words a, Words b) {
  return BitCast<Words>(
      vmmlaq_s32(BitCast<int32x4_t>(sums), BitCast<int8x16_t>(a), BitCast<int8x16_t>(b)));
}

#endif

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_NEON_H_
