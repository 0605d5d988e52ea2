#include "backends/cpu/isa.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "core/errors.h"
#include "infini/ops/settings.h"

namespace infini::ops {
namespace {

using cpu::Isa;

constexpr std::array<std::string_view, 5> kIsaNames = {"portable", "neon", "avx2", "avx512",
                                                       "avx512_bf16"};

std::string_view NameOf(Isa isa) { return kIsaNames[static_cast<std::size_t>(isa)]; }

#if defined(__x86_64__)
bool HasFastBf16Dot() {
#ifdef INFINI_OPS_ASSUME_BF16_DOT  // By the tests, which emulate it.
  return true;
#else
  // Cores with AMX run it at half the speed of widening and FMA.
  constexpr unsigned kAmxBf16 = 1U << 22U;
  unsigned unused = 0;
  unsigned features = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
  return __builtin_cpu_supports("avx512bf16") && (features & kAmxBf16) == 0;
#endif
}
#endif

std::vector<Isa> SupportedIsas() {
  std::vector<Isa> isas = {Isa::kPortable};
#if defined(__x86_64__)
  __builtin_cpu_init();
  // Every processor with these two has F16C as well, which Clang 16 can't ask about.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isas.push_back(Isa::kAvx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    isas.push_back(Isa::kAvx512);
    if (HasFastBf16Dot()) isas.push_back(Isa::kAvx512Bf16);
  }
#elif defined(__aarch64__)
  isas.push_back(Isa::kNeon);
#endif
  return isas;
}

Isa FastestIsaUpTo(std::string_view cap, const char* source) {
  const auto* found = std::ranges::find(kIsaNames, cap);
  if (found == kIsaNames.end()) {
    RefuseValue(source, " is '", cap, "'; expected one of ", Join(kIsaNames));
  }
  const std::vector<Isa> isas = SupportedIsas();
  return *(std::ranges::upper_bound(isas, static_cast<Isa>(found - kIsaNames.begin())) - 1);
}

std::atomic<Isa>& ChosenIsa() {
  static std::atomic<Isa> isa = [] {
    const char* cap = std::getenv("INFINI_OPS_ISA");
    return cap && *cap ? FastestIsaUpTo(cap, "INFINI_OPS_ISA") : SupportedIsas().back();
  }();
  return isa;
}

}  // namespace

Isa cpu::ActiveIsa() { return ChosenIsa().load(std::memory_order_relaxed); }

std::int64_t cpu::L2CacheBytes() {
  // Arm systems report 0; their server cores have at least this much.
  constexpr std::int64_t kWhenUnknown = std::int64_t{512} * 1024;
  static const std::int64_t reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return reported > 0 ? reported : kWhenUnknown;
}

std::vector<std::string_view> CpuIsas() {
  std::vector<std::string_view> names;
  for (const Isa isa : SupportedIsas()) names.push_back(NameOf(isa));
  return names;
}

std::string_view CpuIsa() { return NameOf(cpu::ActiveIsa()); }

void CapCpuIsa(std::string_view name) { ChosenIsa() = FastestIsaUpTo(name, "the ISA"); }

}  // namespace infini::ops
