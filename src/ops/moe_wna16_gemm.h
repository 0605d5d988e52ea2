#ifndef INFINI_OPS_OPS_MOE_WNA16_GEMM_H_
#define INFINI_OPS_OPS_MOE_WNA16_GEMM_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/layout.h"
#include "infini/ops/operators/moe_wna16_gemm.h"

namespace infini::ops {

/// A weight is `(code - zero) · scale`, and all arithmetic is float32. Blocks are as
/// `AlignRoutesProblem` writes them. Those of expert -1, and those that start at `padded_total` or
/// later, are ignored. A route that is past the last ends its block. A row of `out` that no route
/// reaches gets 0, and one that several reach gets the result of any.
struct RoutedProductProblem {
  /// `[T, K]`, of `ModelTypes`.
  Tensor input;
  /// `[E, N, K · bits / 8]` of uint8. In each byte the first code is lowest.
  Tensor codes;
  /// `[E, N, groups]`, of the input's dtype. There is at least one group.
  Tensor scales;
  /// `[E, N · bits / 8, groups]` of uint8, rounded up. Without it, zero is half of the codes'
  /// range.
  std::optional<Tensor> zeros;
  /// `[T, topk]` of float32.
  std::optional<Tensor> route_weights;
  /// Vectors of int32.
  Tensor sorted_routes;
  Tensor block_experts;
  Tensor padded_total;
  std::int64_t block_size;
  /// 4 or 8.
  int bits;
  /// `[T, topk, N]`, of the input's dtype.
  Tensor out;

  std::int64_t experts() const { return Extent(codes, 0); }
  std::int64_t n() const { return Extent(out, 2); }
  std::int64_t k() const { return Extent(input, 1); }
  std::int64_t topk() const { return Extent(out, 1); }
  std::int64_t routes() const { return Extent(out, 0) * topk(); }
  std::int64_t group_size() const { return std::max<std::int64_t>(k() / Extent(scales, 2), 1); }
  /// The largest `padded_total` that the other two vectors have room for.
  std::int64_t capacity() const {
    const std::int64_t length = Extent(sorted_routes, 0);
    const std::int64_t blocks = Extent(block_experts, 0);
    return blocks > length / block_size ? length : blocks * block_size;
  }
  bool empty() const { return out.numel() == 0; }
  Device flagged_device() const { return out.device(); }
};

RoutedProductProblem Check(const Arguments<MoeWna16Gemm>& args);

/// Each route's expert or -1, from blocks in the host's memory. Refuses what is out of range.
std::vector<std::int32_t> ExpertsOfRoutes(const RoutedProductProblem& problem);
void CheckValues(const RoutedProductProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_WNA16_GEMM_H_
