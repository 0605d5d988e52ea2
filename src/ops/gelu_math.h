#ifndef INFINI_OPS_OPS_GELU_MATH_H_
#define INFINI_OPS_OPS_GELU_MATH_H_

// GELU of one value or one SIMD vector, for the CPU and for devices.
//
// With a = |x| and Φ the form's distribution function, gelu(x) = max(x, 0) - a·Φ(-a). Computing the
// tail Φ(-a) directly avoids the cancellation of 1 + erf and 1 + tanh at negative x.
//
// `V` has `+`, `-` and `*`. `Math` supplies the type `Scalar`, and on `V`: `Splat`, `Abs`, `Fma`,
// `SubtractProduct`, `Divide`, `Exp2` (for normal results), `PositivePart` (which keeps NaN) and
// `ZeroFrom(limit, a)`, which is a if a < limit, else 0.
// tools/fit_polynomials.py makes the coefficients.

#include <type_traits>

#include "core/polynomial.h"
#include "ops/activation.h"

namespace infini::ops {

template <class Math, class V>
INFINI_OPS_KERNEL_INLINE V NormalTail(V a) {
  if constexpr (std::is_same_v<typename Math::Scalar, float>) {
    // log2 Φ(-a) is close to a parabola, so a polynomial does, with no division. Its upper part is
    // centred on the range, where powers of a itself would cancel.
    const V curvature = Polynomial<Math>(
        a - 6, 1.1589377e-10F, -9.879435e-10F, -5.6261262e-09F, 1.0611694e-07F, -9.1309397e-07F,
        9.663336e-06F, -0.00010698175F, 0.0011034242F, -0.0110289445F, -0.6113923F);
    const V slope = Math::Fma(curvature, a, Math::Splat(-1.1511213F));
    return Math::Exp2(Math::Fma(slope, a, Math::Splat(-1)));
  } else {
    // Φ(-a)·exp(a²/2) falls like 1/a; times a + 4 it is smooth in (a - 4) / (a + 4).
    const V reciprocal = Math::Divide(Math::Splat(1), a + 4);
    const V scaled = Polynomial<Math>(
        (a - 4) * reciprocal, 7.522346822157183e-09, 1.2816322669589956e-08, -6.12233482842338e-08,
        -1.4822074089655285e-07, 2.4499667442643237e-07, 1.0114995646389613e-06,
        -6.113945927108915e-07, -5.912720862399117e-06, 7.086382354654435e-07,
        3.5141469389191166e-05, -1.9059810530107931e-06, -0.00023109410110934745,
        0.0001333439045005905, 0.0016308183310090659, -0.003479692324032615, -0.007540188956371993,
        0.060396574888524, -0.18652185796003917, 0.38713740074226805, -0.6078966419718881,
        0.7552851304157513);
    constexpr double kHalfLog2E = 0.7213475204444817;
    return Math::Exp2(a * a * -kHalfLog2E) * (scaled * reciprocal);
  }
}

/// (1 - tanh(u)) / 2 = e / (1 + e), with e = exp(-2u) and u = sqrt(2/π)·(a + 0.044715·a³).
template <class Math, class V>
INFINI_OPS_KERNEL_INLINE V TanhTail(V a) {
  using Scalar = typename Math::Scalar;
  constexpr double kLinear = -2 * 0.7978845608028654 * 1.4426950408889634;
  const V e = Math::Exp2(a * Polynomial<Math>(a * a, static_cast<Scalar>(kLinear * 0.044715),
                                              static_cast<Scalar>(kLinear)));
  return Math::Divide(e, e + 1);
}

template <Activation kForm, class Math, class V>
INFINI_OPS_KERNEL_INLINE V GeluOf(V x) {
  using Scalar = typename Math::Scalar;
  constexpr bool kExact = kForm == Activation::kGelu;
  // From here on the tail is about to go subnormal, and a·Φ(-a) is under 1e-31: it counts as 0.
  constexpr auto kReach = static_cast<Scalar>(std::is_same_v<Scalar, float> ? (kExact ? 12 : 9.75)
                                                                            : (kExact ? 37 : 20));
  const V a = Math::ZeroFrom(kReach, Math::Abs(x));
  const V tail = kExact ? NormalTail<Math>(a) : TanhTail<Math>(a);
  return Math::SubtractProduct(Math::PositivePart(x), a, tail);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_GELU_MATH_H_
