#ifndef INFINI_OPS_BACKENDS_ATEN_ROTATE_H_
#define INFINI_OPS_BACKENDS_ATEN_ROTATE_H_

// The rotation of ops/rotary_math.h, on whole tensors.

#include <ATen/core/Tensor.h>

#include "ops/rotary_math.h"

namespace infini::ops::aten {

/// `[B, S, R / 2]` each.
struct Angles {
  at::Tensor cos;
  at::Tensor sin;
};

/// Rows `positions` of two tables. A position that they lack gets the angle 0.
Angles LookUpAngles(const at::Tensor& cos, const at::Tensor& sin, const at::Tensor& positions);

/// Turns, in place, the first R elements of `heads`: float32 or float64 `[B, S, H, R or more]`.
void Rotate(const at::Tensor& heads, const Angles& angles, RotaryPairing pairing);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_ROTATE_H_
