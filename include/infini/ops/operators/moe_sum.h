#ifndef INFINI_OPS_OPERATORS_MOE_SUM_H_
#define INFINI_OPS_OPERATORS_MOE_SUM_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API MoeSum;

template <>
struct Arguments<MoeSum> {
  Tensor input;
  std::optional<Tensor> topk_ids;
  std::optional<Tensor> expert_map;
  Tensor output;

  static constexpr const char* kName = "moe_sum";
  static constexpr const char* kDoc = R"(Adds up each token's slots, in order and in float32.

input is [T, topk, H] and output is [T, H], both float32, float16 or bfloat16. With topk_ids,
[T, topk], a slot is left out if its id is negative. With expert_map too, an int32 vector, it is
also left out if its id lies past the map's end or maps to a negative one.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Input("topk_ids", &Arguments::topk_ids),
      Input("expert_map", &Arguments::expert_map),
      Output("output", &Arguments::output),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::output>,
                              Signature<&Arguments::input, &Arguments::topk_ids,
                                        &Arguments::expert_map, &Arguments::output>>;
};

class MoeSum : public Operator<MoeSum> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MOE_SUM_H_
