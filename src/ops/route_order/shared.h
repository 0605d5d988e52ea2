#ifndef INFINI_OPS_OPS_ROUTE_ORDER_SHARED_H_
#define INFINI_OPS_OPS_ROUTE_ORDER_SHARED_H_

#include <algorithm>
#include <cstdint>

#include "ops/route_order.h"
#include "ops/routing/shared.h"

namespace infini::ops {

inline void RequireCount(const char* name, std::int64_t value, std::int64_t least,
                         std::int64_t most = INT32_MAX) {
  if (value < least || value > most) {
    RefuseValue(name, " is ", value, "; expected ", least, " to ", most);
  }
}

inline RouteExperts CheckRouteExperts(const Tensor& topk_ids, std::int64_t num_experts) {
  RequireRank({"topk_ids", topk_ids}, 2);
  RequireCount("num_experts", num_experts, 1);
  return {CheckExpertIds({"topk_ids", topk_ids}), std::nullopt, num_experts};
}

/// The most that the routes can come to, once each expert's are padded to whole blocks.
inline std::int64_t RequirePaddedLength(const RouteExperts& of, std::int64_t block_size) {
  const std::int64_t padding = std::min(of.routes(), of.experts) * (block_size - 1);
  if (of.routes() > INT32_MAX - padding) {
    RefuseValue("topk_ids is ", of.ids.shape(), "; expected fewer than 2^31 routes, padded to ",
                "blocks of ", block_size);
  }
  return of.routes() + padding;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ROUTE_ORDER_SHARED_H_
