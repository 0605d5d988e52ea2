#ifndef INFINI_OPS_OPERATORS_MOE_WNA16_GEMM_H_
#define INFINI_OPS_OPERATORS_MOE_WNA16_GEMM_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API MoeWna16Gemm;

template <>
struct Arguments<MoeWna16Gemm> {
  Tensor input;
  Tensor b_qweight;
  Tensor b_scales;
  std::optional<Tensor> b_qzeros;
  std::optional<Tensor> topk_weights;
  Tensor sorted_token_ids;
  Tensor expert_ids;
  Tensor num_tokens_post_pad;
  std::int64_t top_k = 0;
  std::int64_t block_size_m = 0;
  std::int64_t block_size_n = 0;
  std::int64_t block_size_k = 0;
  std::int64_t bit = 0;
  Tensor output;

  static constexpr const char* kName = "moe_wna16_gemm";
  static constexpr const char* kDoc =
      R"(Multiplies each token by the 4-bit or 8-bit weights of its experts.

input is [M, K] and output is [M, top_k, N]. With p = 8 / bit and G groups along K, a weight is
(q - zero) * scale, from b_qweight, uint8 [E, N, K / p], b_scales, [E, N, G], and b_qzeros, uint8
[E, N / p, G]. The even one of a pair is in the low nibble. Without b_qzeros, zero is 2^(bit - 1).

sorted_token_ids, expert_ids and num_tokens_post_pad are what moe_align_block_size gives for
block_size_m. Assignment r, to expert e, gets topk_weights[r] * input[r // top_k] @ W[e].T. A row of
output that has no assignment gets 0. block_size_n and block_size_k are ignored.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Input("b_qweight", &Arguments::b_qweight),
      Input("b_scales", &Arguments::b_scales),
      Input("b_qzeros", &Arguments::b_qzeros),
      Input("topk_weights", &Arguments::topk_weights),
      Input("sorted_token_ids", &Arguments::sorted_token_ids),
      Input("expert_ids", &Arguments::expert_ids),
      Input("num_tokens_post_pad", &Arguments::num_tokens_post_pad),
      Attribute("top_k", &Arguments::top_k),
      Attribute("block_size_m", &Arguments::block_size_m),
      Attribute("block_size_n", &Arguments::block_size_n),
      Attribute("block_size_k", &Arguments::block_size_k),
      Attribute("bit", &Arguments::bit),
      Output("output", &Arguments::output),
  };

  using Signatures = TypeList<Signature<
      &Arguments::input, &Arguments::b_qweight, &Arguments::b_scales, &Arguments::b_qzeros,
      &Arguments::topk_weights, &Arguments::sorted_token_ids, &Arguments::expert_ids,
      &Arguments::num_tokens_post_pad, &Arguments::top_k, &Arguments::block_size_m,
      &Arguments::block_size_n, &Arguments::block_size_k, &Arguments::bit, &Arguments::output>>;
};

class MoeWna16Gemm : public Operator<MoeWna16Gemm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MOE_WNA16_GEMM_H_
