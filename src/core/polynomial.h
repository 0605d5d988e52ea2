#ifndef INFINI_OPS_CORE_POLYNOMIAL_H_
#define INFINI_OPS_CORE_POLYNOMIAL_H_

#include "core/kernel_inline.h"

namespace infini::ops {

/// By Horner's rule, from the coefficient of the highest degree down.
template <class Math, class V, class Scalar, class... Rest>
INFINI_OPS_KERNEL_INLINE V Polynomial(V x, Scalar highest, Rest... rest) {
  V sum = Math::Splat(highest);
  ((sum = Math::Fma(sum, x, Math::Splat(rest))), ...);
  return sum;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_POLYNOMIAL_H_
