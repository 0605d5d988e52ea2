#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_PRODUCT_H_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_PRODUCT_H_

#include "backends/cuda/ops/gemm/product.h"

namespace infini::ops::cuda {

/// For a problem with an `opaque_b`, and a `k()` above 0.
void MultiplyByPack(const GemmProblem& problem, const BlasLibrary& library,
                    accelerator::Workspace& workspace);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_PRODUCT_H_
