#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_EXP_LOG_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_EXP_LOG_H_

// The exponential and the logarithm of any value: huge, subnormal or not finite.

#include <limits>
#include <numbers>
#include <type_traits>

#include "backends/cpu/simd/math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class T>
INFINI_OPS_SIMD_INLINE Bundle<T> ExpOfAny(const Bundle<T>& x) {
  using Math = BundleMath<T>;
  using V = Vector<T>;
  // Up to here the result is normal. Beyond, it is the square of one that is.
  constexpr T kReach = std::is_same_v<T, float> ? 87 : 708;
  const auto unless_far = [&](const Bundle<T>& near, const Bundle<T>& far)
                              INFINI_OPS_INLINE_LAMBDA {
                                return Math::IfLess(Math::Abs(x), Math::Splat(kReach), near, far);
                              };
  const auto clamp = [](V value) {
    value = value > kReach ? Splat(kReach) : value;
    return value < -kReach ? Splat(-kReach) : value;
  };
  const auto half = Bundle<T>::Zip(clamp, x * T{0.5});
  const Bundle<T> e = Math::Exp(unless_far(x, half));
  // The product with 0 brings back a NaN.
  return e * unless_far(Math::Splat(1), Math::Fma(half, Math::Splat(0), e));
}

/// With x = 2^n · (1 + f) and s = f / (2 + f): log(x) = n · log(2) + 2 · atanh(s).
template <class T>
INFINI_OPS_SIMD_INLINE Vector<T> LogOfAny(Vector<T> x) {
  using V = Vector<T>;
  using Bits = typename BundleMath<T>::Bits;
  using Limits = std::numeric_limits<T>;
  constexpr int kMantissaBits = Limits::digits - 1;
  constexpr T kFirstInteger = 1 / Limits::epsilon();  // From here on the low bits count ones.
  const auto bits = [](T value) { return BitCast<Bits>(Splat(value)); };

  const auto is_subnormal = x < Limits::min();
  // Counted from the square root of 1/2, so that 1 + f lies between that and its double.
  const Bits lowest = bits(std::numbers::sqrt2_v<T> / 2);
  const Bits moved = BitCast<Bits>(is_subnormal ? x * kFirstInteger : x) + (bits(1) - lowest);
  const V f = BitCast<V>((moved & ~bits(-Limits::infinity())) + lowest) - 1;
  constexpr T kBias = kFirstInteger + Limits::max_exponent - 1;
  const V n = BitCast<V>(moved >> kMantissaBits | bits(kFirstInteger)) -
              (is_subnormal ? Splat<T>(kBias + kMantissaBits) : Splat(kBias));

  // 2 · atanh(s) = f - s · (f - rest), where rest = 2s²/3 + 2s⁴/5 + ..., and s² < 0.03.
  constexpr int kTerms = std::is_same_v<T, float> ? 4 : 10;
  const V s = f / (f + 2);
  const V square = s * s;
  V series = Splat(T{2} / (2 * kTerms + 1));
  INFINI_OPS_UNROLL for (int term = kTerms - 1; term > 0; --term) {
    series = Fma(series, square, Splat(T{2} / static_cast<T>(2 * term + 1)));
  }
  const V log = Fma(n, Splat(std::numbers::ln2_v<T>), Fma(s, Fma(series, square, -f), f));
  const V unless_positive = x == 0 ? Splat(-Limits::infinity()) : Splat(Limits::quiet_NaN());
  const V if_positive = x < Limits::infinity() ? log : x;
  return x > 0 ? if_positive : unless_positive;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_EXP_LOG_H_
