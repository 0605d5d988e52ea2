#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_CUTLASS_SCALED_MM_PRODUCT_H_
#define INFINI_OPS_BACKENDS_CUDA_OPS_CUTLASS_SCALED_MM_PRODUCT_H_

#include <cstdint>
#include <string_view>

#include "infini/ops/handle.h"
#include "ops/cutlass_scaled_mm.h"

namespace infini::ops::cuda {

/// Queues our own kernel on the current device.
void MultiplyScaled(const ScaledProductProblem& problem, void* stream);
/// Queues all but the integer product, which is in `sums`, row-major with no gaps.
void ScaleSums(const ScaledProductProblem& problem, const std::int32_t* sums, void* stream);

/// On NVIDIA.
void RunLtScaledProduct(const ScaledProductProblem& problem, const Handle& handle);
std::string_view ObjectToLtScaledProduct(const ScaledProductProblem& problem);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_CUTLASS_SCALED_MM_PRODUCT_H_
