#ifndef INFINI_OPS_BACKENDS_ATEN_PLUGIN_H_
#define INFINI_OPS_BACKENDS_ATEN_PLUGIN_H_

// What the library and libinfiniops_aten.so, the only part that links PyTorch, know of each other.
// No `std::string` may cross: PyTorch decides which of libstdc++'s two ABIs the plug-in has.

#include "infini/ops/device.h"
#include "infini/ops/export.h"
#include "ops/faults.h"
#include "ops/gelu.h"

namespace infini::ops::aten {

struct Launch {
  void* stream;
  bool allow_tf32;
};

/// The file of each kernel in ops/ specialises this for its problem.
template <class Problem>
void Run(const Problem& problem, const Launch& launch);

/// The `Run` for the problem of the operator with this name, or null if it was not built.
extern "C" INFINI_OPS_API void* infini_ops_aten_kernel(const char* op);

extern "C" INFINI_OPS_API bool infini_ops_aten_has_device(Device::Type type);

/// Those that have reached the host since it last asked. On the CPU, those of this thread's calls.
extern "C" INFINI_OPS_API void infini_ops_aten_take_faults(const Device& device, Faults& faults);

/// PyTorch's own `gelu`: one pass, but less accurate than `Run`.
extern "C" INFINI_OPS_API void infini_ops_aten_gelu(const GeluProblem& problem,
                                                    const Launch& launch);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_PLUGIN_H_
