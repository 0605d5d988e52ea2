#ifndef INFINI_OPS_BACKENDS_CUDA_ACTIVATE_H_
#define INFINI_OPS_BACKENDS_CUDA_ACTIVATE_H_

#include "infini/ops/tensor.h"
#include "ops/activation.h"

namespace infini::ops::cuda {

/// As `accelerator::Activate`, for a caller that needs no workspace.
void Activate(Activation activation, const Tensor& input, const Tensor& out, void* stream);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ACTIVATE_H_
