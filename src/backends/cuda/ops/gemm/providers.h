#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_PROVIDERS_H_
#define INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_PROVIDERS_H_

#include "infini/ops/handle.h"
#include "ops/gemm.h"

namespace infini::ops::cuda {

void RunBlasGemm(const GemmProblem& problem, const Handle& handle);
void RunLtGemm(const GemmProblem& problem, const Handle& handle);
/// Only for a 16-bit y and `Activation::kGeluTanh`.
void RunLtGemmWithItsGelu(const GemmProblem& problem, const Handle& handle);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_PROVIDERS_H_
