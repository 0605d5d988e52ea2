#ifndef INFINI_OPS_BACKENDS_CUDA_ERROR_FLAG_H_
#define INFINI_OPS_BACKENDS_CUDA_ERROR_FLAG_H_

#include "infini/ops/device.h"
#include "ops/faults.h"

namespace infini::ops::cuda {

/// A word of the host's memory, as kernels address it. One that meets the fault stores 1 there, so
/// a call without faults costs the device nothing, and the host reads it without waiting.
using ErrorFlag = volatile int*;

/// The device is the current one.
ErrorFlag ErrorFlagFor(Fault fault, const Device& device);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ERROR_FLAG_H_
