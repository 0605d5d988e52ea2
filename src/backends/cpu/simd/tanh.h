#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_TANH_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_TANH_H_

#include "backends/cpu/simd/math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Keeps NaN and the sign of 0.
template <class T>
INFINI_OPS_SIMD_INLINE Bundle<T> Tanh(const Bundle<T>& x) {
  using Math = BundleMath<T>;
  using V = Vector<T>;
  using Bits = typename Math::Bits;
  // With a = |x| and e = exp(-2a), tanh(a) = 1 - 2e / (1 + e), which is 1 from `kReach` on. Near 0
  // that cancels, and seven terms of Lambert's continued fraction take over, with an error of
  // 5e-17.
  constexpr T kReach = 20;
  constexpr auto kNear = static_cast<T>(0.45);
  const auto a =
      Bundle<T>::Zip([](V size) { return size > kReach ? Splat(kReach) : size; }, Math::Abs(x));
  const auto choose = [&](const Bundle<T>& near, const Bundle<T>& far) INFINI_OPS_INLINE_LAMBDA {
    return Math::IfLess(Math::Splat(kNear), a, far, near);
  };
  const Bundle<T> e = Math::Exp(a * T{-2});
  const Bundle<T> square = a * a;
  const Bundle<T> above = a * square * Polynomial<Math>(square, T{27}, T{2772}, T{45045});
  const Bundle<T> below = Polynomial<Math>(square, T{28}, T{3150}, T{62370}, T{135135});
  const Bundle<T> tanh =
      choose(a, Math::Splat(1)) - Math::Divide(choose(above, e + e), choose(below, e + T{1}));
  const auto with_sign = [](V size, V sign) {
    return BitCast<V>(BitCast<Bits>(size) | (BitCast<Bits>(sign) & ~(~Bits{} >> 1U)));
  };
  return Bundle<T>::Zip(with_sign, tanh, x);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_TANH_H_
