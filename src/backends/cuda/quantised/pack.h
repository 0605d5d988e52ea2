#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_PACK_H_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_PACK_H_

#include <vector>

#include "core/pack.h"
#include "ops/packing.h"

namespace infini::ops::cuda {

/// Floats are copied. A quantised source is repacked on the host. It waits for the device.
detail::Pack PackWeight(const std::vector<PackProblem>& stack);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_PACK_H_
