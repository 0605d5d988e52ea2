#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_AFFINE_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_AFFINE_H_

#include "backends/cpu/simd/map.h"
#include "ops/arithmetic.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Floats take both numbers rounded to the type that they are computed in. Integers wrap.
inline void MapAffine(const Tensor& input, const Affine& affine, const Tensor& out) {
  const auto map = [&]<class T>(T, auto scale, auto shift) {
    using C = ComputeType<T>;
    Map<T>([a = static_cast<C>(scale),
            b = static_cast<C>(shift)](const Bundle<C>& x) { return x * a + b; },
           grain::kArithmetic, out, input);
  };
  if (AllFloatTypes::Contains(out.dtype())) {
    VisitType(AllFloatTypes{}, out.dtype(),
              [&](auto element) { map(element, affine.scale.value, affine.shift.value); });
  } else {
    VisitType(UIntTypes{}, UnsignedLike(out.dtype()),
              [&](auto element) { map(element, affine.scale.wrapped, affine.shift.wrapped); });
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_AFFINE_H_
