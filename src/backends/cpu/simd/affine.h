#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_AFFINE_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_AFFINE_H_

#include <cstdint>

#include "backends/cpu/float_mode.h"
#include "backends/cpu/simd/map.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// `out = input * scale + shift` for floats, with the two rounded to the type computed in.
inline void MapAffine(const Tensor& input, double scale, double shift, const Tensor& out) {
  const IeeeFloatMode mode;
  VisitType(AllFloatTypes{}, out.dtype(), [&]<class T>(T) {
    using C = ComputeType<T>;
    const auto affine = [a = static_cast<C>(scale), b = static_cast<C>(shift)](const Bundle<C>& x) {
      return x * a + b;
    };
    Map<T>(affine, grain::kArithmetic, out, input);
  });
}

/// The same for integers, which wrap.
inline void MapIntegerAffine(const Tensor& input, std::uint64_t scale, std::uint64_t shift,
                             const Tensor& out) {
  VisitType(UIntTypes{}, UnsignedLike(out.dtype()), [&]<class T>(T) {
    const auto affine = [a = static_cast<T>(scale), b = static_cast<T>(shift)](const Bundle<T>& x) {
      return x * a + b;
    };
    Map<T>(affine, grain::kArithmetic, out, input);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_AFFINE_H_
