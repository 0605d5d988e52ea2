#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PROVIDER_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PROVIDER_H_

#include "backends/cpu/isa.h"
#include "backends/cpu/packed_matrix.h"

namespace infini::ops::cpu {

/// Gemm picks its own ISA: a packed B fixes one, and only bfloat16 has a dot instruction.
template <>
void RunOnActiveIsa(const GemmProblem& problem);

detail::Pack PackWeight(const PackProblem& problem);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PROVIDER_H_
