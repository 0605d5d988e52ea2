#ifndef INFINI_OPS_BACKENDS_ATEN_ERROR_FLAGS_H_
#define INFINI_OPS_BACKENDS_ATEN_ERROR_FLAGS_H_

// Error flags from PyTorch's calls alone, so that they work on any vendor's device.

#include <ATen/core/Tensor.h>

#include "ops/faults.h"

namespace infini::ops::aten {

/// Queues the raising of the flag, if any element of `is_bad` is true.
void FlagAny(Fault fault, const at::Tensor& is_bad);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_ERROR_FLAGS_H_
