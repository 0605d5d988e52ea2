#ifndef INFINI_OPS_OPS_MATHS_MATH_H_
#define INFINI_OPS_OPS_MATHS_MATH_H_

// The functions of the table in infini/ops/maths.h on one value, for the CPU and for devices.

// NOLINTNEXTLINE(modernize-deprecated-headers): devices have these in the global namespace only.
#include <math.h>

#include <cstdint>
#include <type_traits>

#include "core/kernel_inline.h"
#include "ops/maths.h"

namespace infini::ops::maths {

// NOLINTNEXTLINE(modernize-use-std-numbers): vendors' compilers read this as C++17.
inline constexpr double kPi = 3.141592653589793;

/// 0 for NaN, as in PyTorch.
template <class T>
INFINI_OPS_KERNEL_INLINE T SignOf(T x) {
  const T unless_positive = x < 0 ? -1 : 0;
  return x > 0 ? 1 : unless_positive;
}

template <class T>
INFINI_OPS_KERNEL_INLINE T HardSigmoidOf(T x) {
  const T positive = x < -3 ? 0 : x + 3;
  return (positive > 6 ? 6 : positive) / 6;
}

template <class T>
INFINI_OPS_KERNEL_INLINE T SincOf(T x) {
  // Taking out whole half turns is exact, so the sine stays accurate far from 0.
  const T half_turns = rint(x);
  const T sine = sin(T(kPi) * (x - half_turns));
  const bool is_even = rint(half_turns / 2) * 2 == half_turns;
  // Near 0 it is 1 to the last bit, and the quotient would be one of subnormals.
  return fabs(x) < T(1e-9) ? 1 : (is_even ? sine : -sine) / T(kPi) / x;
}

template <class T>
INFINI_OPS_KERNEL_INLINE T OfFloat(MathsFunction function, T x) {
#define INFINI_OPS_ROW(Class, name, on_integers, value) \
  case MathsFunction::k##Class:                         \
    return value;
  // NOLINTNEXTLINE(bugprone-branch-clone): some functions have two names.
  switch (function) { INFINI_OPS_MATHS_TABLE(INFINI_OPS_ROW) }
#undef INFINI_OPS_ROW
  return x;
}

template <class T>
INFINI_OPS_KERNEL_INLINE T OfInteger(OnIntegers function, T x) {
  // Unsigned arithmetic wraps.
  const auto bits = static_cast<std::uint64_t>(x);  // NOLINT(bugprone-signed-char-misuse)
  const bool is_negative = std::is_signed_v<T> && bits >> 63U != 0;
  switch (function) {
    case OnIntegers::kAbs:
      return is_negative ? static_cast<T>(0 - bits) : x;
    case OnIntegers::kNeg:
      return static_cast<T>(0 - bits);
    case OnIntegers::kSign:
      return static_cast<T>(is_negative ? -1 : static_cast<int>(bits != 0));
    case OnIntegers::kSquare:
      return static_cast<T>(bits * bits);
    default:
      return x;
  }
}

}  // namespace infini::ops::maths

#endif  // INFINI_OPS_OPS_MATHS_MATH_H_
