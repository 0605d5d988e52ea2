#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/route_order/shared.h"

namespace infini::ops {
namespace {

void RequireRoomFor(NamedTensor output, std::int64_t length) {
  RequireDtype(output, DataType::kInt32);
  RequireRank(output, 1);
  if (Extent(output.tensor, 0) < length) {
    RefuseValue(output.name, " is ", output.tensor.shape(), "; expected ", length,
                " elements or more");
  }
}

}  // namespace

AlignRoutesProblem Check(const Arguments<MoeAlignBlockSize>& args) {
  RouteExperts of = CheckRouteExperts(args.topk_ids, args.num_experts);
  if (args.expert_map) {
    RequireInt32({"expert_map", *args.expert_map}, {static_cast<std::size_t>(of.experts)});
    of.map = args.expert_map;
  }
  RequireCount("block_size", args.block_size, 1);
  const std::int64_t length = RequirePaddedLength(of, args.block_size);
  RequireRoomFor({"sorted_token_ids", args.sorted_token_ids}, length);
  RequireRoomFor({"experts_ids", args.experts_ids}, DivideRoundingUp(length, args.block_size));
  RequireDtype({"num_tokens_post_pad", args.num_tokens_post_pad}, DataType::kInt32);
  RequireOneElement({"num_tokens_post_pad", args.num_tokens_post_pad});
  return {of, args.block_size, args.sorted_token_ids, args.experts_ids,
          args.num_tokens_post_pad.View({1}, {1})};
}

template struct detail::Dispatcher<MoeAlignBlockSize>;

}  // namespace infini::ops
