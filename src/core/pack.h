#ifndef INFINI_OPS_CORE_PACK_H_
#define INFINI_OPS_CORE_PACK_H_

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "infini/ops/packed_weight.h"

namespace infini::ops {

/// A `[K, N]` matrix in an order of one back end's own. A provider that doesn't know the subclass
/// must decline it.
class OpaqueMatrix {
 public:
  OpaqueMatrix() = default;
  OpaqueMatrix(const OpaqueMatrix&) = delete;
  OpaqueMatrix& operator=(const OpaqueMatrix&) = delete;
  virtual ~OpaqueMatrix() = default;

  /// Writes the columns as the rows of `out`, which is `[N, K]` of any float.
  virtual void Unpack(const Tensor& out, const Handle& handle) const = 0;
};

/// What a back end makes of a `[K, N]` matrix, or of a stack of them, and a `PackedWeight` holds.
struct detail::Pack {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
  /// If the pack is opaque, this has one element for each matrix, and strides of 0 within it.
  Tensor view;
  /// Empty if the view tells where the elements are.
  std::vector<std::shared_ptr<const OpaqueMatrix>> opaque;

  // The rest is set by `PackedWeight`, which turns `view` round to the shape that the caller gave.
  bool transposed = false;
  std::string_view format;
  Activations activations = Activations::kFloat;

  /// Makes the view, once the opaque matrices are there. Each is of that shape.
  void ViewOpaque(const Tensor::Shape& shape, DataType dtype, const Device& device) {
    const auto places = std::make_shared<std::vector<double>>(opaque.size());
    memory = places;
    view = {static_cast<const void*>(places->data()),
            {opaque.size(), shape[0], shape[1]},
            dtype,
            device,
            {1, 0, 0}};
  }

  /// The matrix that a part of the view starts in.
  const OpaqueMatrix& MatrixAt(const Tensor& part) const {
    return *opaque[(part.data_as<char>() - view.data_as<char>()) / view.element_size()];
  }
};

/// Null for a tensor, and for a pack that is a plain copy.
inline const detail::Pack* IfOpaque(const detail::Pack* pack) {
  return pack && !pack->opaque.empty() ? pack : nullptr;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_PACK_H_
