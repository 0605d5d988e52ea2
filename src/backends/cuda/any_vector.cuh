#ifndef INFINI_OPS_BACKENDS_CUDA_ANY_VECTOR_CUH_
#define INFINI_OPS_BACKENDS_CUDA_ANY_VECTOR_CUH_

#include <cstdint>
#include <optional>

#include "backends/cuda/any_dtype.cuh"
#include "core/layout.h"

namespace infini::ops::cuda {

/// An optional tensor of one dimension. One that is absent has no elements.
struct AnyVector {
  explicit AnyVector(const Tensor& tensor)
      : elements(tensor), stride(tensor.stride(0)), size(Extent(tensor, 0)) {}
  explicit AnyVector(const std::optional<Tensor>& tensor)
      : AnyVector(tensor ? *tensor : Tensor(nullptr, Tensor::Shape{0})) {}

  /// The element, whose dtype is one of `types`, or `otherwise` if there is none.
  template <class Value, class Types>
  INFINI_OPS_KERNEL_INLINE Value ReadOr(Types types, std::int64_t index, Value otherwise) const {
    return index >= 0 && index < size ? elements.Read<Value>(types, index * stride) : otherwise;
  }

  AnyElements elements;
  std::int64_t stride;
  std::int64_t size;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ANY_VECTOR_CUH_
