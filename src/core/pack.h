#ifndef INFINI_OPS_CORE_PACK_H_
#define INFINI_OPS_CORE_PACK_H_

#include <cstddef>
#include <memory>
#include <optional>

#include "infini/ops/packed_weight.h"

namespace infini::ops::detail {

/// What a back end makes of a `[K, N]` matrix, and a `PackedWeight` holds.
struct Pack {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
  /// The matrix. With a `layout` its strides are 0, and only that back end can read it.
  Tensor view;
  std::optional<int> layout;
  /// Set by `PackedWeight`, which then turns `view` round to the shape that the caller gave.
  bool transposed = false;
};

}  // namespace infini::ops::detail

#endif  // INFINI_OPS_CORE_PACK_H_
