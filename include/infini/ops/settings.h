#ifndef INFINI_OPS_SETTINGS_H_
#define INFINI_OPS_SETTINGS_H_

// Settings of the whole process. All are safe to use from any thread.

#include <string_view>
#include <vector>

#include "infini/ops/export.h"

namespace infini::ops {

INFINI_OPS_API std::string_view Version();

/// Whether float32 products may run as TF32, on devices that have it. Off at first.
INFINI_OPS_API bool AllowTf32();
INFINI_OPS_API void SetAllowTf32(bool allow);

// The rest exists in builds with the CPU back end.

/// The most threads that a call on the CPU uses.
INFINI_OPS_API int NumThreads();
/// Fixes that number; 0 goes back to following OpenMP, the affinity mask and the cgroup quota.
INFINI_OPS_API void SetNumThreads(int count);

/// The instruction sets that this machine runs, slowest first.
INFINI_OPS_API std::vector<std::string_view> CpuIsas();
/// The one in use: the fastest, unless `INFINI_OPS_ISA` or `CapCpuIsa` names a slower one.
INFINI_OPS_API std::string_view CpuIsa();
/// Uses none that comes after `name` in "portable", "neon", "neon_dot", "neon_i8mm", "avx2",
/// "avx_vnni", "avx512", "avx512_vnni" and "avx512_bf16".
INFINI_OPS_API void CapCpuIsa(std::string_view name);

}  // namespace infini::ops

#endif  // INFINI_OPS_SETTINGS_H_
