#ifndef INFINI_OPS_OPS_CAST_MATH_H_
#define INFINI_OPS_OPS_CAST_MATH_H_

// The conversion of one number, for the CPU and for devices. A 16-bit float goes through `float`,
// in either direction, by each back end's own means.

#include <limits>
#include <type_traits>

#include "core/kernel_inline.h"

namespace infini::ops {

// Variables, since device code can't call the functions.
template <class Integer>
inline constexpr Integer kLowestInteger = std::numeric_limits<Integer>::min();
template <class Integer>
inline constexpr Integer kHighestInteger = std::numeric_limits<Integer>::max();

/// As `static_cast`, but defined for every float: one out of range saturates, and NaN gives 0.
template <class To, class From>
INFINI_OPS_KERNEL_INLINE To CastNumber(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    // Where the highest integer is no `From` it rounds up, so all that is below it fits.
    if (value >= static_cast<From>(kHighestInteger<To>)) return kHighestInteger<To>;
    if (value > static_cast<From>(kLowestInteger<To>)) return static_cast<To>(value);
    return value <= 0 ? kLowestInteger<To> : To{0};
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CAST_MATH_H_
