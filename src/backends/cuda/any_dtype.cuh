#ifndef INFINI_OPS_BACKENDS_CUDA_ANY_DTYPE_CUH_
#define INFINI_OPS_BACKENDS_CUDA_ANY_DTYPE_CUH_

// Tensors whose dtype a kernel learns only as it runs, which spares a kernel for each dtype. All
// threads take the same branch.

#include <cstdint>
#include <type_traits>

#include "backends/cuda/device_math.cuh"
#include "infini/ops/tensor.h"

namespace infini::ops::cuda {

template <DataType... kDtypes>
INFINI_OPS_KERNEL_INLINE bool IsOneOf(DataTypeList<kDtypes...> /*list*/, DataType dtype) {
  return ((dtype == kDtypes) || ...);
}

/// `VisitType`, for device code.
template <DataType kFirst, DataType... kRest, class Visit>
INFINI_OPS_KERNEL_INLINE auto VisitTypeOnDevice(DataTypeList<kFirst, kRest...> /*list*/,
                                                DataType dtype, const Visit& visit) {
  if constexpr (sizeof...(kRest) > 0) {
    if (dtype != kFirst) return VisitTypeOnDevice(DataTypeList<kRest...>{}, dtype, visit);
  }
  return visit(TypeOf<kFirst>{});
}

struct AnyElements {
  explicit AnyElements(const Tensor& tensor)
      : data(tensor.data_as<void>()), dtype(tensor.dtype()) {}

  template <class T>
  INFINI_OPS_KERNEL_INLINE Native<T>* As() const {
    return static_cast<Native<T>*>(data);
  }

  /// The element at `offset`, whose dtype is one of `types`, as a `Value`.
  template <class Value, class Types>
  INFINI_OPS_KERNEL_INLINE Value Read(Types types, std::int64_t offset) const {
    return VisitTypeOnDevice(types, dtype, [&](auto element) {
      using T = decltype(element);
      if constexpr (std::is_same_v<T, bool>) {
        // As a byte: a caller's may hold more than 0 or 1.
        return static_cast<Value>(As<std::uint8_t>()[offset] != 0);
      } else {
        return static_cast<Value>(Widen<T>(As<T>()[offset]));
      }
    });
  }

  void* data;
  DataType dtype;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ANY_DTYPE_CUH_
