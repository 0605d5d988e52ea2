#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FLOAT_PACK_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FLOAT_PACK_H_

// A packed B of floats lies KC rows at a time down k; within those, panel by panel; and in each
// panel a row of NR columns for each step. So a product reads it from front to back.

#include <cstdint>
#include <memory>

#include "backends/cpu/isa.h"
#include "backends/cpu/packed_matrix.h"

namespace infini::ops::cpu {

struct FloatPanels {
  Isa isa;
  DataType dtype;
  std::int64_t k;
  std::int64_t n;
  std::int64_t kc = 0;
  std::int64_t nr = 0;
  /// How much of k a step covers: 2 for the bfloat16 dot instruction.
  std::int64_t step_depth = 1;
  std::shared_ptr<void> memory = nullptr;
  std::size_t bytes = 0;

  /// Where the panel at `column` starts, in steps' elements, among the `steps` from `front` on.
  std::int64_t OffsetOf(std::int64_t front, std::int64_t steps, std::int64_t column) const {
    return front / step_depth * RoundUp(n, nr) + column * steps;
  }
};

/// The kernel sets the rest of `panels`, and fills them with `b`.
struct FloatPacking {
  const Tensor& b;
  FloatPanels& panels;
};

struct FloatProduct {
  const GemmProblem& problem;
  const FloatPanels* packed_b = nullptr;
};

inline Isa FloatIsaFor(Isa isa, DataType dtype) {
  return isa == Isa::kAvx512Bf16 && dtype == DataType::kBFloat16 ? isa : TraitsOf(isa).base;
}

template <class Problem>
void RunFloats(Isa isa, const Problem& problem) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx512Bf16) return Run<Isa::kAvx512Bf16>(problem);
#endif
  RunOn(isa, problem);
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FLOAT_PACK_H_
