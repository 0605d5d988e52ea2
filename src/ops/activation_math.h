#ifndef INFINI_OPS_OPS_ACTIVATION_MATH_H_
#define INFINI_OPS_OPS_ACTIVATION_MATH_H_

// The activations of one value or one SIMD vector, for the CPU and for devices. All keep NaN, and
// all give 0 at -inf.
//
// `Math` is that of gelu_math.h. Sigmoid and SiLU also ask for `Exp`, which is e^x for normal
// results, and sigmoid for `IfLess(a, b, then, otherwise)`. `Exp2` of x·log2(e) would not do: the
// rounding of that product alone costs 3e-6 in the tail.

#include <type_traits>

#include "ops/activation.h"
#include "ops/gelu_math.h"

namespace infini::ops {

/// From here on e^-|x| is about to go subnormal: it counts as 0.
template <class Scalar>
inline constexpr Scalar kSigmoidReach = std::is_same_v<Scalar, float> ? 87 : 708;

template <class Math, class V>
INFINI_OPS_KERNEL_INLINE V SigmoidOf(V x) {
  constexpr auto kReach = kSigmoidReach<typename Math::Scalar>;
  const V one = Math::Splat(1);
  const V e = Math::Exp(-Math::ZeroFrom(kReach, Math::Abs(x)));
  const V within_reach = Math::Divide(Math::IfLess(x, Math::Splat(0), e, one), e + 1);
  const V saturated = Math::IfLess(one, x, one, Math::PositivePart(x));
  return Math::IfLess(Math::Abs(x), Math::Splat(kReach), within_reach, saturated);
}

/// With a = |x|, silu(x) = max(x, 0) - a·sigmoid(-a).
template <class Math, class V>
INFINI_OPS_KERNEL_INLINE V SiluOf(V x) {
  constexpr auto kReach = kSigmoidReach<typename Math::Scalar>;
  const V a = Math::ZeroFrom(kReach, Math::Abs(x));
  const V e = Math::Exp(-a);
  return Math::SubtractProduct(Math::PositivePart(x), a, Math::Divide(e, e + 1));
}

template <Activation kActivation, class Math, class V>
INFINI_OPS_KERNEL_INLINE V ActivationOf(V x) {
  if constexpr (kActivation == Activation::kRelu) {
    return Math::PositivePart(x);
  } else if constexpr (kActivation == Activation::kSigmoid) {
    return SigmoidOf<Math>(x);
  } else if constexpr (kActivation == Activation::kSilu) {
    return SiluOf<Math>(x);
  } else if constexpr (kActivation == Activation::kGelu || kActivation == Activation::kGeluTanh) {
    return GeluOf<kActivation, Math>(x);
  } else {
    return x;
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ACTIVATION_MATH_H_
