#ifndef INFINI_OPS_OPS_LOGITS_MATH_H_
#define INFINI_OPS_OPS_LOGITS_MATH_H_

// The settings and the penalties of ops/logits.h, for the CPU and for devices.

#include <cstdint>

#include "core/kernel_inline.h"

namespace infini::ops {

/// Any finite number: the product is NaN for all others.
template <class Real>
INFINI_OPS_KERNEL_INLINE bool IsPenalty(Real value) {
  return value * 0 == 0;
}

template <class Real>
INFINI_OPS_KERNEL_INLINE bool IsRepetitionPenalty(Real value) {
  return value > 0 && IsPenalty(value);
}

template <class Real>
INFINI_OPS_KERNEL_INLINE bool IsMinP(Real value) {
  return value >= 0 && value <= 1;
}

template <class Real>
INFINI_OPS_KERNEL_INLINE bool IsTemperature(Real value) {
  return value >= 0;
}

template <class Real>
struct Penalties {
  /// For a token of the prompt or the output, which is `count` times in the output.
  INFINI_OPS_KERNEL_INLINE Real Apply(Real logit, std::int64_t count) const {
    // A table, since no branch could predict the sign.
    const Real scaled[] = {logit * repetition, logit / repetition};
    const Real loss = count > 0 ? static_cast<Real>(count) * frequency + presence : 0;
    return scaled[logit > 0 ? 1 : 0] - loss;
  }

  Real presence;
  Real frequency;
  Real repetition;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_LOGITS_MATH_H_
