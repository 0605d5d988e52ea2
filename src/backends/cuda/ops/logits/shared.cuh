#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_LOGITS_SHARED_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_LOGITS_SHARED_CUH_

#include <cstdint>
#include <optional>

#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/sampling/settings.cuh"
#include "backends/cuda/rows.cuh"
#include "ops/logits.h"
#include "ops/logits_math.h"

namespace infini::ops::cuda {

using sampling::Real;
using RealSetting = sampling::Setting<Real>;

inline bool IsFloat64(const std::optional<Tensor>& tensor) {
  return tensor && tensor->dtype() == DataType::kFloat64;
}

template <class... Tensors>
bool AnyIsFloat64(const Tensors&... tensors) {
  return (IsFloat64(tensors) || ...);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_LOGITS_SHARED_CUH_
