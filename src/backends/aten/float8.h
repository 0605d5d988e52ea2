#ifndef INFINI_OPS_BACKENDS_ATEN_FLOAT8_H_
#define INFINI_OPS_BACKENDS_ATEN_FLOAT8_H_

// The codes of an fp8 cache, as int8 and by arithmetic: few back ends have PyTorch's 8-bit floats.
// Tensors are `[..., heads, size]`, and `scales` has one element, or one for each head.

#include <ATen/core/Tensor.h>

#include "infini/ops/tensor.h"
#include "ops/float8_math.h"

namespace infini::ops::aten {

at::Tensor EncodeFloat8(const at::Tensor& heads, Float8 format, const Tensor& scales);

/// Gives float32.
at::Tensor DecodeFloat8(const at::Tensor& codes, Float8 format, const Tensor& scales);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_FLOAT8_H_
