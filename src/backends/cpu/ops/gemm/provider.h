#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PROVIDER_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PROVIDER_H_

// Gemm picks its own instruction set: a packed B fixes one, and only bfloat16 has the dot kernels.

#include "backends/cpu/isa.h"
#include "core/pack.h"
#include "ops/gemm.h"

namespace infini::ops::cpu {

/// The kernel sets `pack` to `b` in its panels.
struct PackProblem {
  const Tensor& b;
  detail::Pack& pack;
};

template <>
void RunOnActiveIsa(const GemmProblem& problem);

detail::Pack PackWeight(const Tensor& b);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PROVIDER_H_
