#ifndef INFINI_OPS_BACKENDS_CUDA_COPY_H_
#define INFINI_OPS_BACKENDS_CUDA_COPY_H_

// Copies between tensors of one shape and any strides.

#include "infini/ops/tensor.h"

namespace infini::ops::cuda {

/// Queues `to = from`, for any dtypes. If they are equal the bits are copied; otherwise see
/// ops/cast_math.h.
void Convert(Tensor from, Tensor to, void* stream);

/// Whether `Convert` would compute in float64.
inline bool ConvertsFloat64(DataType from, DataType to) {
  return (from == DataType::kFloat64) != (to == DataType::kFloat64);
}

/// Queues `to = factor * from`, rounded once, for floating-point tensors. A factor of 0 gives zeros
/// whatever `from` holds. Dtypes may differ as for `accelerator::Copy`.
void ScaledCopy(double factor, Tensor from, Tensor to, void* stream);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_COPY_H_
