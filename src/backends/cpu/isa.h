#ifndef INFINI_OPS_BACKENDS_CPU_ISA_H_
#define INFINI_OPS_BACKENDS_CPU_ISA_H_

#include <cstdint>

namespace infini::ops::cpu {

/// By vector width, so that a cap has a meaning on every architecture.
enum class Isa : std::uint8_t { kPortable, kNeon, kAvx2, kAvx512, kAvx512Bf16 };

Isa ActiveIsa();

/// An operator's kernel. Its `.simd.cc` file, compiled once for each ISA, specialises this.
template <Isa kIsa, class Problem>
void Run(const Problem& problem);

template <class Problem>
void RunOn(Isa isa, const Problem& problem) {
  switch (isa) {
#if defined(__x86_64__)
    case Isa::kAvx512Bf16:  // Only Gemm is compiled for it.
    case Isa::kAvx512:
      return Run<Isa::kAvx512>(problem);
    case Isa::kAvx2:
      return Run<Isa::kAvx2>(problem);
#elif defined(__aarch64__)
    case Isa::kNeon:
      return Run<Isa::kNeon>(problem);
#endif
    default:
      return Run<Isa::kPortable>(problem);
  }
}

template <class Problem>
void RunOnActiveIsa(const Problem& problem) {
  RunOn(ActiveIsa(), problem);
}

/// The size of one core's second-level cache.
std::int64_t L2CacheBytes();

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_ISA_H_
