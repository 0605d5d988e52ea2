#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_SETTINGS_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_SETTINGS_CUH_

// Brings a sampler's settings to its kernel, from a scalar or from a tensor on either side.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "backends/common/workspace.h"
#include "backends/cuda/any_vector.cuh"
#include "backends/cuda/launch.cuh"
#include "ops/sampling.h"

namespace infini::ops::cuda::sampling {

/// For the few sums that a row needs once.
using Real = std::conditional_t<Vendor::kHasFloat64, double, float>;

inline bool IsOnHost(const Tensor& tensor) { return tensor.device().type() == Device::Type::kCpu; }

/// What is not 0 stays so, as 0 has a meaning of its own.
template <class Value, class Given>
Value ToSetting(Given given) {
  const auto value = static_cast<Value>(given);
  if constexpr (std::is_floating_point_v<Value>) {
    if (given > 0) return std::max(value, std::numeric_limits<Value>::min());
    if (given < 0) return std::min(value, -std::numeric_limits<Value>::min());
  }
  return value;
}

/// Values from the host travel as a kernel's parameters: that takes no wait, and no pinned memory.
template <class Value>
struct Parcel {
  static constexpr int kCapacity = 256;  // Half of the 4 KiB that parameters may take.
  Value values[kCapacity];
};

template <class Value>
__global__ void __launch_bounds__(kBlockThreads)
    Unpack(Parcel<Value> parcel, int count, Value* to) {
  for (int i = static_cast<int>(threadIdx.x); i < count; i += kBlockThreads) {
    to[i] = parcel.values[i];
  }
}

template <class Value>
class Setting {
 public:
  template <class Scalar>
  Setting(const PerRow<Scalar>& given, accelerator::Workspace& workspace)
      : scalar_(ToSetting<Value>(given.scalar)), per_row_(given.tensor) {
    if (!given.tensor || !IsOnHost(*given.tensor)) return;
    const bool is_uniform = per_row_.stride == 0 || per_row_.size == 1;
    scalar_ = ToSetting<Value>(given.OnHost(0));
    per_row_ = is_uniform ? AnyVector(std::nullopt) : AnyVector(Upload(given, workspace));
  }

  INFINI_OPS_KERNEL_INLINE Value operator[](std::int64_t row) const {
    return per_row_.ReadOr(std::conditional_t<kIsInteger, IndexTypes, FloatTypesOfDevice>{}, row,
                           scalar_);
  }

 private:
  static constexpr bool kIsInteger = std::is_integral_v<Value>;
  static constexpr DataType kDtype = kIsInteger           ? DataType::kInt64
                                     : sizeof(Value) == 8 ? DataType::kFloat64
                                                          : DataType::kFloat32;

  template <class Scalar>
  Tensor Upload(const PerRow<Scalar>& given, accelerator::Workspace& workspace) const {
    const std::int64_t rows = per_row_.size;
    Tensor on_device = workspace.TakeTensor({static_cast<Tensor::Size>(rows)}, kDtype);
    Parcel<Value> parcel = {};
    for (std::int64_t first = 0; first < rows; first += parcel.kCapacity) {
      const auto count = static_cast<int>(std::min<std::int64_t>(rows - first, parcel.kCapacity));
      for (int i = 0; i < count; ++i) parcel.values[i] = ToSetting<Value>(given.OnHost(first + i));
      Launch(Unpack<Value>, 1, workspace.stream(), parcel, count,
             on_device.data_as<Value>() + first);
    }
    return on_device;
  }

  Value scalar_;
  AnyVector per_row_;
};

}  // namespace infini::ops::cuda::sampling

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_SETTINGS_CUH_
