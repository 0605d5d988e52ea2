#ifndef INFINI_OPS_CORE_ROWS_H_
#define INFINI_OPS_CORE_ROWS_H_

// A tensor as rows: its last dimension, indexed by all the others.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/layout.h"

namespace infini::ops {

inline std::int64_t RowCount(const Tensor& tensor) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis + 1 < tensor.ndim(); ++axis) {
    count *= static_cast<std::int64_t>(tensor.shape()[axis]);
  }
  return count;
}

template <class T>
T* RowStart(const Tensor& tensor, std::int64_t row) {
  return tensor.data_as<T>() + OffsetOf(tensor, row, tensor.ndim() - 1);
}

/// The view whose rows run along `axis`. A 0-d tensor becomes a row of one element.
inline Tensor RowsAlong(const Tensor& tensor, std::size_t axis) {
  if (tensor.ndim() == 0) return tensor.View({1}, {1});
  Tensor::Shape shape = tensor.shape();
  Tensor::Strides strides = tensor.strides();
  std::rotate(shape.begin() + axis, shape.begin() + axis + 1, shape.end());
  std::rotate(strides.begin() + axis, strides.begin() + axis + 1, strides.end());
  return tensor.View(shape, strides);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_ROWS_H_
