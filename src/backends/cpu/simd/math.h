#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_MATH_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_MATH_H_

#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "backends/cpu/simd/bundle.h"
#include "core/dtypes.h"
#include "core/polynomial.h"

#ifdef __AVX512DQ__
#include "backends/cpu/simd/normal_tail.h"
#endif

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// The `Math` of the element functions in src/ops, on bundles of float or double.
template <class T>
struct BundleMath {
  using Scalar = T;
  using B = Bundle<T>;
  using V = Vector<T>;
  using Bits = Vector<UnsignedOfSize<sizeof(T)>>;

  INFINI_OPS_SIMD_INLINE static B Splat(T value) { return B::Of(value); }

  INFINI_OPS_SIMD_INLINE static B Fma(const B& a, const B& b, const B& c) {
    return B::Zip([](V x, V y, V z) { return INFINI_OPS_ISA::Fma(x, y, z); }, a, b, c);
  }

  INFINI_OPS_SIMD_INLINE static B SubtractProduct(const B& from, const B& a, const B& b) {
    return Fma(-a, b, from);
  }

  INFINI_OPS_SIMD_INLINE static B Divide(const B& a, const B& b) {
    return B::Zip([](V x, V y) { return x / y; }, a, b);
  }

  INFINI_OPS_SIMD_INLINE static B Abs(const B& a) {
    return B::Zip([](V x) { return BitCast<V>(BitCast<Bits>(x) & (~Bits{} >> 1U)); }, a);
  }

  INFINI_OPS_SIMD_INLINE static B ZeroFrom(T limit, const B& a) {
    return B::Zip([limit](V x) { return x < limit ? x : V{}; }, a);
  }

  INFINI_OPS_SIMD_INLINE static B PositivePart(const B& a) {
    V zero{};
#ifdef __AVX2__  // Knowing that it is zero, GCC compares and masks where one maximum would do.
    asm("" : "+v"(zero));
#endif
    return B::Zip([zero](V x) { return x < zero ? zero : x; }, a);
  }

  INFINI_OPS_SIMD_INLINE static B IfLess(const B& a, const B& b, const B& then,
                                         const B& otherwise) {
    return B::Zip([](V x, V y, V yes, V no) { return x < y ? yes : no; }, a, b, then, otherwise);
  }

  /// For normal results.
  INFINI_OPS_SIMD_INLINE static B Exp2(const B& a) {
#ifdef __AVX512DQ__  // The same bits in two instructions fewer.
    const B fraction = B::Zip([](V x) { return MinusNearestInteger(x); }, a);
    const auto scale = [](V x, V power) { return TimesPowerOfTwo(x, power); };
    return B::Zip(scale, Exp2NearZero(fraction), a - fraction);
#else
    const B shifted = a + kShift;
    return AddToExponent(Exp2NearZero(a - (shifted - kShift)), shifted);
#endif
  }

  /// For normal results. Unlike `Exp2` of a·log2(e), it is as accurate far from 0 as near it.
  INFINI_OPS_SIMD_INLINE static B Exp(const B& a) {
    constexpr auto kLog2E = std::numbers::log2e_v<T>;
    // The high part is so short that its product with the power is exact, fused or not.
    constexpr T kLn2High = 0.693359375;
    constexpr auto kLn2Low = static_cast<T>(-2.1219444005469058e-4);
    const B shifted = Fma(a, Splat(kLog2E), Splat(kShift));
    const B power = shifted - kShift;
    const B rest = Fma(power, Splat(-kLn2Low), Fma(power, Splat(-kLn2High), a));
    return AddToExponent(Exp2NearZero(rest * kLog2E), shifted);
  }

 private:
  static constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
  // Adding this rounds a value to an integer, which is left in the low bits.
  static constexpr auto kShift = static_cast<T>(std::uint64_t{3} << (kMantissaBits - 1));

  INFINI_OPS_SIMD_INLINE static B AddToExponent(const B& a, const B& shifted_power) {
    const auto add = [](V x, V power) {
      return BitCast<V>(BitCast<Bits>(x) + (BitCast<Bits>(power) << kMantissaBits));
    };
    return B::Zip(add, a, shifted_power);
  }

  // On [-1/2, 1/2]; tools/fit_polynomials.py makes the coefficients.
  INFINI_OPS_SIMD_INLINE static B Exp2NearZero(const B& f) {
    if constexpr (std::is_same_v<T, float>) {
      return Polynomial<BundleMath>(f, 0.0013264737F, 0.009671516F, 0.055507336F, 0.24022242F,
                                    0.693147F, 1.0F);
    } else {
      return Polynomial<BundleMath>(
          f, 4.4558179083360645e-10, 7.074194297288521e-09, 1.0178057087733941e-07,
          1.3215432535912375e-06, 1.5252733841556773e-05, 0.00015403530463724353,
          0.001333355814640647, 0.009618129107587256, 0.055504108664821625, 0.24022650695910158,
          0.6931471805599453, 1.0);
    }
  }
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_MATH_H_
