#ifndef INFINI_OPS_OPS_ROUTE_ORDER_H_
#define INFINI_OPS_OPS_ROUTE_ORDER_H_

// A *route* is one slot of one token, counted row-major. These two problems sort routes by expert,
// and keep an expert's own in ascending order. Every number that they write fits int32.

#include <cstdint>
#include <optional>

#include "infini/ops/operators/get_cutlass_moe_mm_data.h"
#include "infini/ops/operators/moe_align_block_size.h"

namespace infini::ops {

/// A route has no expert if its id, or what that maps to, is outside `[0, experts)`.
struct RouteExperts {
  /// `[T, topk]`, of int32 or int64.
  Tensor ids;
  /// `[experts]` of int32.
  std::optional<Tensor> map;
  std::int64_t experts;

  std::int64_t routes() const { return static_cast<std::int64_t>(ids.numel()); }
};

/// Each expert's routes are padded to whole blocks. The outputs are vectors, long enough for that.
struct AlignRoutesProblem {
  RouteExperts of;
  std::int64_t block_size;
  Tensor sorted_routes;
  Tensor block_experts;
  Tensor padded_total;

  static bool empty() { return false; }
};

/// Routes become the rows of products, with no padding. The only id without an expert is -1.
struct ExpertRowsProblem {
  static constexpr std::int64_t kScaleBlock = 128;

  /// Each row of `sizes`, `[experts, 3]`, gets an expert's count of rows, `n` and `k`.
  struct Product {
    Tensor sizes;
    std::int32_t n;
    std::int32_t k;
  };

  RouteExperts of;
  Product first;
  Product second;
  /// Whether `n` goes before the count.
  bool swaps;
  Tensor offsets;
  /// As `offsets`, with each count rounded up to `kScaleBlock`.
  std::optional<Tensor> scale_offsets;
  Tensor token_of_row;
  Tensor row_of_route;

  static bool empty() { return false; }
  Device flagged_device() const { return offsets.device(); }
};

AlignRoutesProblem Check(const Arguments<MoeAlignBlockSize>& args);
ExpertRowsProblem Check(const Arguments<GetCutlassMoeMmData>& args);

void CheckValues(const ExpertRowsProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ROUTE_ORDER_H_
