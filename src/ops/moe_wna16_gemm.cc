#include "ops/moe_wna16_gemm.h"

#include "core/dispatch.h"
#include "ops/host_values.h"
#include "ops/route_order/shared.h"

namespace infini::ops {
namespace {

void CheckCodesAndScales(const Arguments<MoeWna16Gemm>& args) {
  if (args.bit != 4 && args.bit != 8) RefuseValue("bit is ", args.bit, "; expected 4 or 8");
  const std::size_t per_byte = 8 / args.bit;
  const std::size_t k = args.input.size(1);
  const Tensor& codes = args.b_qweight;
  RequireDtype({"b_qweight", codes}, DataType::kUInt8);
  RequireRank({"b_qweight", codes}, 3);
  if (codes.size(2) * per_byte != k) {
    RefuseValue("b_qweight is ", codes.shape(), " and input is ", args.input.shape(), "; expected ",
                k, " codes of ", args.bit, " bits in each row");
  }
  RequireSameDtype({"b_scales", args.b_scales}, {"input", args.input});
  RequireRank({"b_scales", args.b_scales}, 3);
  const std::size_t groups = args.b_scales.size(2);
  RequireShape({"b_scales", args.b_scales}, {codes.size(0), codes.size(1), groups});
  if (groups == 0 || k % groups != 0) {
    RefuseValue("b_scales is ", args.b_scales.shape(), "; expected groups that divide the ", k,
                " columns of input");
  }
  if (args.b_qzeros) {
    RequireDtype({"b_qzeros", *args.b_qzeros}, DataType::kUInt8);
    RequireShape({"b_qzeros", *args.b_qzeros},
                 {codes.size(0), (codes.size(1) + per_byte - 1) / per_byte, groups});
  }
}

}  // namespace

RoutedProductProblem Check(const Arguments<MoeWna16Gemm>& args) {
  RequireModelDtype({"input", args.input});
  RequireRank({"input", args.input}, 2);
  CheckCodesAndScales(args);
  RequireCount("top_k", args.top_k, 1);
  RequireCount("block_size_m", args.block_size_m, 1);
  RequireCount("block_size_n", args.block_size_n, 1);
  RequireCount("block_size_k", args.block_size_k, 1);
  const std::size_t tokens = args.input.size(0);
  const auto topk = static_cast<std::size_t>(args.top_k);
  if (args.topk_weights) {
    RequireDtype({"topk_weights", *args.topk_weights}, DataType::kFloat32);
    RequireShape({"topk_weights", *args.topk_weights}, {tokens, topk});
  }
  for (const NamedTensor blocks : {NamedTensor{"sorted_token_ids", args.sorted_token_ids},
                                   NamedTensor{"expert_ids", args.expert_ids}}) {
    RequireDtype(blocks, DataType::kInt32);
    RequireRank(blocks, 1);
  }
  RequireDtype({"num_tokens_post_pad", args.num_tokens_post_pad}, DataType::kInt32);
  RequireOneElement({"num_tokens_post_pad", args.num_tokens_post_pad});
  RequireSameDtype({"output", args.output}, {"input", args.input});
  RequireShape({"output", args.output}, {tokens, topk, args.b_qweight.size(1)});
  return {.input = args.input,
          .codes = args.b_qweight,
          .scales = args.b_scales,
          .zeros = args.b_qzeros,
          .route_weights = args.topk_weights,
          .sorted_routes = args.sorted_token_ids,
          .block_experts = args.expert_ids,
          .padded_total = args.num_tokens_post_pad.View({1}, {1}),
          .block_size = args.block_size_m,
          .bits = static_cast<int>(args.bit),
          .out = args.output};
}

std::vector<std::int32_t> ExpertsOfRoutes(const RoutedProductProblem& problem) {
  const std::int64_t total = LookUp(problem.padded_total, 0);
  if (total < 0 || total > problem.capacity()) {
    RefuseValue("num_tokens_post_pad holds ", total, "; expected 0 to the ", problem.capacity(),
                " that sorted_token_ids and expert_ids have room for");
  }
  std::vector<std::int32_t> experts(problem.routes(), -1);
  for (std::int64_t first = 0; first < total; first += problem.block_size) {
    const std::int64_t expert = LookUp(problem.block_experts, first / problem.block_size);
    RequireExpertOrNone("expert_ids", expert, problem.experts());
    if (expert < 0) continue;
    const std::int64_t end = std::min(first + problem.block_size, problem.capacity());
    for (std::int64_t at = first; at < end; ++at) {
      const std::int64_t route = LookUp(problem.sorted_routes, at);
      if (route < 0) RefuseValue("sorted_token_ids holds ", route, "; expected 0 or more");
      if (route >= problem.routes()) break;
      experts[route] = static_cast<std::int32_t>(expert);
    }
  }
  return experts;
}

void CheckValues(const RoutedProductProblem& problem) { ExpertsOfRoutes(problem); }

template struct detail::Dispatcher<MoeWna16Gemm>;

}  // namespace infini::ops
