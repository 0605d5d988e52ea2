#ifndef INFINI_OPS_BACKENDS_ONEDNN_RULES_H_
#define INFINI_OPS_BACKENDS_ONEDNN_RULES_H_

// Which products oneDNN gets. This needs neither oneDNN nor AMX, so every build tests it.

#include <cstdint>

#include "backends/cpu/isa.h"
#include "core/layout.h"
#include "core/registry.h"
#include "ops/gemm.h"

namespace infini::ops::onednn {

/// oneDNN's kernels hold the offset of a few rows, in bytes, in 32 bits.
inline constexpr std::int64_t kLongestPitch = std::int64_t{1} << 22U;

inline Objection ObjectTo(const GemmProblem& problem) {
  if (problem.opaque_b) return "it can't read a packed weight";
  if (problem.a.dtype() == DataType::kFloat64) return "it has no float64";
  if (problem.k() > kLongestPitch) return "K is above 4194304";
  return {};
}

/// Whether oneDNN can read these matrices where they lie: row by row, or column by column.
inline bool HasPlainLayout(const Tensor& factor) {
  const auto lies_along = [&](Tensor::Index inner, Tensor::Index outer) {
    return factor.stride(inner) == 1 && factor.stride(outer) >= Extent(factor, inner) &&
           factor.stride(outer) <= kLongestPitch;
  };
  return lies_along(-1, -2) || lies_along(-2, -1);
}

/// Whether oneDNN runs a call that names no provider, with our kernels at `isa`. `has_amx()` is
/// asked last, so that a process with no such product never sets AMX up.
template <class HasAmx>
bool IsDefaultFor(const GemmProblem& problem, cpu::Isa isa, const HasAmx& has_amx) {
  // Two of AMX's tiles. With fewer rows, reading B takes the time, and our kernels don't copy it.
  constexpr std::int64_t kShortestSide = 32;
  // A quarter of a millisecond for our kernels, against the tens of microseconds of a plan.
  constexpr double kFewestMultiplyAdds = 1U << 24U;
  if (problem.a.dtype() != DataType::kBFloat16 || problem.opaque_b) return false;
  double multiply_adds = 1;
  for (const std::int64_t side : {problem.m(), problem.n(), problem.k()}) {
    if (side < kShortestSide) return false;
    multiply_adds *= static_cast<double>(side);
  }
  // Every processor with AMX has AVX-512 VNNI, so anything less is a cap.
  return multiply_adds >= kFewestMultiplyAdds && HasPlainLayout(problem.a) &&
         HasPlainLayout(problem.b) && isa >= cpu::Isa::kAvx512Vnni && has_amx();
}

}  // namespace infini::ops::onednn

#endif  // INFINI_OPS_BACKENDS_ONEDNN_RULES_H_
