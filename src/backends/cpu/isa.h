#ifndef INFINI_OPS_BACKENDS_CPU_ISA_H_
#define INFINI_OPS_BACKENDS_CPU_ISA_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace infini::ops::cpu {

/// Slowest first, across architectures, so that a cap has a meaning on all of them. The order
/// implies no support: a processor with AVX-512 may lack AVX-VNNI.
enum class Isa : std::uint8_t {
  kPortable,
  kNeon,
  kNeonDot,
  kNeonI8mm,
  kAvx2,
  kAvxVnni,
  kAvx512,
  kAvx512Vnni,
  kAvx512Bf16,
};

struct IsaTraits {
  std::string_view name;
  /// Whose kernels it runs. One that is not its own base adds a dot instruction, and only the
  /// micro-kernels of products are compiled again for that.
  Isa base;
  int vector_bytes;
  /// The float micro-tile is MR rows by NR columns, here in vectors. Its sums take three quarters
  /// of the registers; a row of B and a value of A take the rest.
  int mr;
  int nr_vectors;
};

inline constexpr std::array<IsaTraits, 9> kIsaTraits = {{
    {"portable", Isa::kPortable, 16, 6, 2},
    {"neon", Isa::kNeon, 16, 6, 4},
    {"neon_dot", Isa::kNeon, 16, 6, 4},
    {"neon_i8mm", Isa::kNeon, 16, 6, 4},
    {"avx2", Isa::kAvx2, 32, 6, 2},
    {"avx_vnni", Isa::kAvx2, 32, 6, 2},
    {"avx512", Isa::kAvx512, 64, 6, 4},
    {"avx512_vnni", Isa::kAvx512, 64, 6, 4},
    {"avx512_bf16", Isa::kAvx512, 64, 6, 4},
}};

constexpr const IsaTraits& TraitsOf(Isa isa) { return kIsaTraits[static_cast<std::size_t>(isa)]; }

/// Past the last one if none has that name.
constexpr Isa IsaNamed(std::string_view name) {
  std::size_t index = 0;
  while (index < kIsaTraits.size() && kIsaTraits[index].name != name) ++index;
  return static_cast<Isa>(index);
}

Isa ActiveIsa();

/// The fastest ISA for integer products that this machine has, up to the active one.
Isa ActiveIntegerIsa();

/// Returns `visit` of an `std::integral_constant` for `isa`, which is one of those listed.
template <Isa kFirst, Isa... kRest, class Visit>
auto VisitIsaAmong(Isa isa, const Visit& visit) {
  if constexpr (sizeof...(kRest) > 0) {
    if (isa != kFirst) return VisitIsaAmong<kRest...>(isa, visit);
  }
  return visit(std::integral_constant<Isa, kFirst>{});
}

template <class Visit>
auto VisitBaseIsa(Isa isa, const Visit& visit) {
  using enum Isa;
#if defined(__x86_64__)
  return VisitIsaAmong<kPortable, kAvx2, kAvx512>(TraitsOf(isa).base, visit);
#elif defined(__aarch64__)
  return VisitIsaAmong<kPortable, kNeon>(TraitsOf(isa).base, visit);
#else
  return VisitIsaAmong<kPortable>(isa, visit);
#endif
}

template <class Visit>
auto VisitIntegerIsa(Isa isa, const Visit& visit) {
  using enum Isa;
#if defined(__x86_64__)
  return VisitIsaAmong<kPortable, kAvx2, kAvxVnni, kAvx512, kAvx512Vnni>(isa, visit);
#elif defined(__aarch64__)
  return VisitIsaAmong<kPortable, kNeon, kNeonDot, kNeonI8mm>(isa, visit);
#else
  return VisitIsaAmong<kPortable>(isa, visit);
#endif
}

/// An operator's kernel. Its `.simd.cc` file, compiled once for each base ISA, specialises this.
template <Isa kIsa, class Problem>
void Run(const Problem& problem);

template <class Problem>
void RunOn(Isa isa, const Problem& problem) {
  VisitBaseIsa(isa, [&](auto base) { Run<decltype(base)::value>(problem); });
}

template <class Problem>
void RunOnActiveIsa(const Problem& problem) {
  RunOn(ActiveIsa(), problem);
}

/// The size of one core's second-level cache.
std::int64_t L2CacheBytes();

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_ISA_H_
