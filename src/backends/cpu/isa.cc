#include "backends/cpu/isa.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "core/errors.h"
#include "infini/ops/settings.h"

namespace infini::ops {
namespace {

using cpu::Isa;

#if defined(__x86_64__)
struct CpuidLeaf {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

CpuidLeaf ExtendedFeatures(unsigned subleaf) {
  CpuidLeaf leaf;
  __get_cpuid_count(7, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
  return leaf;
}

/// Whether the processor has what `isa` adds to its base.
bool HasFeaturesOf(Isa isa) {
  constexpr unsigned kAvxVnni = 1U << 4U;
  constexpr unsigned kAmxBf16 = 1U << 22U;
  __builtin_cpu_init();
  switch (isa) {
    case Isa::kAvx2:  // Every processor with these has F16C as well, which Clang 16 can't ask
                      // about.
      return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    case Isa::kAvxVnni:
      return (ExtendedFeatures(1).eax & kAvxVnni) != 0;
    case Isa::kAvx512:
      return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512vl");
    case Isa::kAvx512Vnni:
      return __builtin_cpu_supports("avx512vnni");
    case Isa::kAvx512Bf16:  // Cores with AMX run it at half the speed of widening and FMA.
      return __builtin_cpu_supports("avx512bf16") && (ExtendedFeatures(0).edx & kAmxBf16) == 0;
    default:
      return isa == Isa::kPortable;
  }
}
#elif defined(__aarch64__)
bool HasFeaturesOf(Isa isa) {
  const bool has_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  if (isa == Isa::kNeonI8mm) return has_dot && (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0;
  return isa == Isa::kNeonDot ? has_dot : isa <= Isa::kNeon;
}
#else
bool HasFeaturesOf(Isa isa) { return isa == Isa::kPortable; }
#endif

bool IsSupported(Isa isa) {
  if (!HasFeaturesOf(cpu::TraitsOf(isa).base)) return false;
#ifdef INFINI_OPS_ASSUME_DOTS  // By the tests, which emulate them.
  return true;
#else
  return HasFeaturesOf(isa);
#endif
}

Isa FastestIsaUpTo(Isa cap) {
  while (!IsSupported(cap)) cap = static_cast<Isa>(static_cast<int>(cap) - 1);
  return cap;
}

Isa FastestIsaUpTo(std::string_view cap, const char* source) {
  const Isa named = cpu::IsaNamed(cap);
  if (named > Isa::kAvx512Bf16) {
    std::vector<std::string_view> names;
    names.reserve(cpu::kIsaTraits.size());
    for (const cpu::IsaTraits& traits : cpu::kIsaTraits) names.push_back(traits.name);
    RefuseValue(source, " is '", cap, "'; expected one of ", Join(names));
  }
  return FastestIsaUpTo(named);
}

std::atomic<Isa>& ChosenIsa() {
  static std::atomic<Isa> isa = [] {
    const char* cap = std::getenv("INFINI_OPS_ISA");
    return cap && *cap ? FastestIsaUpTo(cap, "INFINI_OPS_ISA") : FastestIsaUpTo(Isa::kAvx512Bf16);
  }();
  return isa;
}

}  // namespace

Isa cpu::ActiveIsa() { return ChosenIsa().load(std::memory_order_relaxed); }

Isa cpu::ActiveIntegerIsa() {
  const Isa isa = ActiveIsa();
  return isa == Isa::kAvx512Bf16 ? FastestIsaUpTo(Isa::kAvx512Vnni) : isa;
}

std::int64_t cpu::L2CacheBytes() {
  // Arm systems report 0; their server cores have at least this much.
  constexpr std::int64_t kWhenUnknown = std::int64_t{512} * 1024;
  static const std::int64_t reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return reported > 0 ? reported : kWhenUnknown;
}

std::vector<std::string_view> CpuIsas() {
  std::vector<std::string_view> names;
  for (const cpu::IsaTraits& traits : cpu::kIsaTraits) {
    if (IsSupported(cpu::IsaNamed(traits.name))) names.push_back(traits.name);
  }
  return names;
}

std::string_view CpuIsa() { return cpu::TraitsOf(cpu::ActiveIsa()).name; }

void CapCpuIsa(std::string_view name) { ChosenIsa() = FastestIsaUpTo(name, "the ISA"); }

}  // namespace infini::ops
