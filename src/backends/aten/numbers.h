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

/// Numbers that PyTorch orders as `dtype` orders those that `values` stand for.
at::Tensor InSignedOrder(const at::Tensor& values, DataType dtype);

/// A view of integers as int64, modulo 2^64. It is a copy, so what is checked is what is used.
at::Tensor ReadIntegers(const Tensor& view);

/// For each of `sizes`, in float32 or float64, the normal power of two that brings it nearest to
/// [1, 2). Multiplying by it is exact.
at::Tensor InverseMagnitudes(const at::Tensor& sizes);

/// The least normal number in the dtype of `floats`, which is float32 or float64.
double LeastNormal(const at::Tensor& floats);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_NUMBERS_H_
