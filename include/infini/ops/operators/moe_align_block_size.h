#ifndef INFINI_OPS_OPERATORS_MOE_ALIGN_BLOCK_SIZE_H_
#define INFINI_OPS_OPERATORS_MOE_ALIGN_BLOCK_SIZE_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API MoeAlignBlockSize;

template <>
struct Arguments<MoeAlignBlockSize> {
  Tensor topk_ids;
  std::optional<Tensor> expert_map;
  std::int64_t num_experts = 0;
  std::int64_t block_size = 0;
  Tensor sorted_token_ids;
  Tensor experts_ids;
  Tensor num_tokens_post_pad;

  static constexpr const char* kName = "moe_align_block_size";
  static constexpr const char* kDoc =
      R"(Sorts assignments of tokens to experts into blocks of one expert each.

An assignment is a flat index into topk_ids, which is [T, topk] with R elements. Its expert is its
id, passed through expert_map, int32 [num_experts], if that is given. An assignment is dropped if
either is not one of the experts.

The outputs are int32. sorted_token_ids gets each expert's assignments in ascending order, padded
with R to whole blocks, and needs R + min(R, num_experts) * (block_size - 1) elements. experts_ids
gets the expert of each block, and num_tokens_post_pad the padded total. Unused elements get R and
-1.)";

  static constexpr std::tuple kFields{
      Input("topk_ids", &Arguments::topk_ids),
      Input("expert_map", &Arguments::expert_map),
      Attribute("num_experts", &Arguments::num_experts),
      Attribute("block_size", &Arguments::block_size),
      Output("sorted_token_ids", &Arguments::sorted_token_ids),
      Output("experts_ids", &Arguments::experts_ids),
      Output("num_tokens_post_pad", &Arguments::num_tokens_post_pad),
  };

  using Signatures =
      TypeList<Signature<&Arguments::topk_ids, &Arguments::expert_map, &Arguments::num_experts,
                         &Arguments::block_size, &Arguments::sorted_token_ids,
                         &Arguments::experts_ids, &Arguments::num_tokens_post_pad>>;
};

class MoeAlignBlockSize : public Operator<MoeAlignBlockSize> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MOE_ALIGN_BLOCK_SIZE_H_
