#ifndef INFINI_OPS_BACKENDS_ATEN_NUMBERS_H_
#define INFINI_OPS_BACKENDS_ATEN_NUMBERS_H_

// The conversions of ops/cast_math.h, in the signed types that every PyTorch back end has.

#include <ATen/core/Tensor.h>

#include "infini/ops/tensor.h"

namespace infini::ops::aten {

bool IsUnsigned(DataType dtype);

/// `values` stands for numbers of dtype `from`, as `Read` gives them, and the result for `to`. It
/// may be `values` itself.
at::Tensor Convert(const at::Tensor& values, DataType from, DataType to);

/// A view of integers as int64, modulo 2^64.
at::Tensor ReadIntegers(const Tensor& view);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_NUMBERS_H_
