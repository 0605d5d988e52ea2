#ifndef INFINI_OPS_BACKENDS_ATEN_VIEWS_H_
#define INFINI_OPS_BACKENDS_ATEN_VIEWS_H_

// Our views as PyTorch's tensors. Only one with a negative stride, which PyTorch lacks, is copied.

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include "infini/ops/tensor.h"
#include "ops/arithmetic.h"

namespace infini::ops::aten {

/// An unsigned integer becomes the signed one of its size, which wraps to the same bits and which
/// PyTorch has kernels for.
at::ScalarType TorchDtype(DataType dtype);

/// An attribute, rounded to the type that floats of `dtype` are computed in. PyTorch would refuse
/// one that rounds to infinity.
at::Scalar ComputeScalar(double value, DataType dtype);

/// The same, or for integers the value in `TorchDtype(dtype)`: PyTorch refuses one out of range.
at::Scalar ComputeScalar(ScalarOperand number, DataType dtype);

/// A tensor with the values of `view`.
at::Tensor Read(const Tensor& view);

/// Has `write` change such a tensor, and leaves the result in `view`. An axis along which the view
/// repeats has size 1 there.
void Update(const Tensor& view, c10::function_ref<void(at::Tensor&)> write);

/// Broadcasts and rounds `values` into `view`.
void Write(const Tensor& view, const at::Tensor& values);

/// Values in the type that they are computed in. That may be the tensor itself, not a copy.
at::Tensor Widened(const at::Tensor& values);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_VIEWS_H_
