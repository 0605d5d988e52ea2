#ifndef INFINI_OPS_CORE_PACK_H_
#define INFINI_OPS_CORE_PACK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "infini/ops/packed_weight.h"

namespace infini::ops {

/// A stack of `[K, N]` matrices in an order of one back end's own. A provider that doesn't know the
/// subclass must decline it.
class OpaqueMatrix {
 public:
  OpaqueMatrix() = default;
  OpaqueMatrix(const OpaqueMatrix&) = delete;
  OpaqueMatrix& operator=(const OpaqueMatrix&) = delete;
  virtual ~OpaqueMatrix() = default;

  /// Writes columns from `first` on as the rows of `out`, which is `[columns, K]` of any float.
  virtual void ReadColumns(std::int64_t matrix, std::int64_t first, const Tensor& out) const = 0;
};

namespace detail {

/// What a back end makes of a `[K, N]` matrix, and a `PackedWeight` holds.
struct Pack {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
  /// The matrix. If it is `opaque`, its last two strides are 0, and a first one counts matrices.
  Tensor view;
  std::shared_ptr<const OpaqueMatrix> opaque;

  // The rest is set by `PackedWeight`, which turns `view` round to the shape that the caller gave.
  bool transposed = false;
  std::string_view format;
  Activations activations = Activations::kFloat;
};

}  // namespace detail

/// Null for a tensor, and for a pack that is a plain copy.
inline const OpaqueMatrix* OpaqueOf(const detail::Pack* pack) {
  return pack ? pack->opaque.get() : nullptr;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_PACK_H_
