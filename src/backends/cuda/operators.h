#ifndef INFINI_OPS_BACKENDS_CUDA_OPERATORS_H_
#define INFINI_OPS_BACKENDS_CUDA_OPERATORS_H_

// The file of each kernel in ops/ specialises these two for its problem.

#include "infini/ops/handle.h"

namespace infini::ops::cuda {

template <class Problem>
void Run(const Problem& problem, const Handle& handle);

/// Whether the kernel would compute in float64, which not every device can.
template <class Problem>
bool NeedsFloat64(const Problem& problem);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPERATORS_H_
