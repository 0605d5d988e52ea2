#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SERIAL_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SERIAL_H_

// The blocked path on the calling thread, for a kernel that shares out the work and fills the
// panels of B itself. The problem has no batch.

#include <cstdint>

#include "backends/cpu/ops/gemm/float_pack.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Enough for this product and any with fewer rows or columns.
std::int64_t SerialScratchBytes(const GemmProblem& problem, const FloatPanels& b);

void MultiplySerially(const GemmProblem& problem, const FloatPanels& b, void* scratch);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SERIAL_H_
