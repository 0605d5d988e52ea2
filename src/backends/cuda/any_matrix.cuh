#ifndef INFINI_OPS_BACKENDS_CUDA_ANY_MATRIX_CUH_
#define INFINI_OPS_BACKENDS_CUDA_ANY_MATRIX_CUH_

#include <cstdint>
#include <optional>

#include "backends/cuda/any_dtype.cuh"
#include "core/layout.h"

namespace infini::ops::cuda {

using OnlyFloat32 = DataTypeList<DataType::kFloat32>;
using OnlyInt32 = DataTypeList<DataType::kInt32>;

/// An optional matrix, of any strides. A vector is one row.
class AnyMatrix {
 public:
  explicit AnyMatrix(const Tensor& tensor)
      : elements_(tensor),
        row_stride_(tensor.ndim() == 2 ? tensor.stride(0) : 0),
        column_stride_(tensor.stride(-1)),
        width_(Extent(tensor, -1)) {}
  explicit AnyMatrix(const std::optional<Tensor>& tensor)
      : AnyMatrix(tensor ? *tensor : Tensor(nullptr, Tensor::Shape{0})) {}

  /// 0 if it is absent.
  INFINI_OPS_KERNEL_INLINE std::int64_t width() const { return width_; }

  /// Its dtype is one of `types`.
  template <class Value, class Types>
  INFINI_OPS_KERNEL_INLINE Value Read(Types types, std::int64_t row, std::int64_t column) const {
    return elements_.Read<Value>(types, row * row_stride_ + column * column_stride_);
  }

  template <class Types, class Value>
  INFINI_OPS_KERNEL_INLINE void Write(Types types, std::int64_t row, std::int64_t column,
                                      Value value) const {
    VisitTypeOnDevice(types, elements_.dtype, [&](auto element) {
      using T = decltype(element);
      elements_.As<T>()[row * row_stride_ + column * column_stride_] =
          Narrow<T>(static_cast<ComputeType<T>>(value));
    });
  }

 private:
  AnyElements elements_;
  std::int64_t row_stride_;
  std::int64_t column_stride_;
  std::int64_t width_;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ANY_MATRIX_CUH_
