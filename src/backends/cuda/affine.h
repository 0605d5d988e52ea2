#ifndef INFINI_OPS_BACKENDS_CUDA_AFFINE_H_
#define INFINI_OPS_BACKENDS_CUDA_AFFINE_H_

#include "infini/ops/tensor.h"
#include "ops/arithmetic.h"

namespace infini::ops::cuda {

/// Queues `out = affine(input)` on the current device, for tensors with merged dimensions.
void MapAffine(const Tensor& input, const Affine& affine, const Tensor& out, void* stream);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_AFFINE_H_
