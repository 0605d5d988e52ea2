#ifndef INFINI_OPS_OPERATORS_GROUPED_TOPK_H_
#define INFINI_OPS_OPERATORS_GROUPED_TOPK_H_

#include <cstdint>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API GroupedTopk;

template <>
struct Arguments<GroupedTopk> {
  Tensor scores;
  Tensor bias;
  std::int64_t num_expert_group = 0;
  std::int64_t topk_group = 0;
  std::int64_t topk = 0;
  bool renormalize = false;
  double routed_scaling_factor = 1;
  std::int64_t scoring_func = 0;
  Tensor topk_values;
  Tensor topk_indices;

  static constexpr const char* kName = "grouped_topk";
  static constexpr const char* kDoc =
      R"(Routes each token to the topk best experts of its topk_group best groups.

scores is [T, E], in num_expert_group equal groups, and bias is [E]. With s the scores (scoring_func
0) or their sigmoid (1), experts are ranked by s + bias, and groups by the sum of their best two.
Each of those is rounded to the dtype of scores, and ties go to the lower index.

The outputs are [T, topk], best first. topk_values, float32, is s, divided by the token's sum if
renormalize is set, times routed_scaling_factor. topk_indices has any index dtype.)";

  static constexpr std::tuple kFields{
      Input("scores", &Arguments::scores),
      Input("bias", &Arguments::bias),
      Attribute("num_expert_group", &Arguments::num_expert_group),
      Attribute("topk_group", &Arguments::topk_group),
      Attribute("topk", &Arguments::topk),
      Attribute("renormalize", &Arguments::renormalize),
      Attribute("routed_scaling_factor", &Arguments::routed_scaling_factor),
      Attribute("scoring_func", &Arguments::scoring_func),
      Output("topk_values", &Arguments::topk_values),
      Output("topk_indices", &Arguments::topk_indices),
  };

  using Signatures =
      TypeList<Signature<&Arguments::scores, &Arguments::bias, &Arguments::num_expert_group,
                         &Arguments::topk_group, &Arguments::topk, &Arguments::renormalize,
                         &Arguments::routed_scaling_factor, &Arguments::scoring_func,
                         &Arguments::topk_values, &Arguments::topk_indices>>;
};

class GroupedTopk : public Operator<GroupedTopk> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_GROUPED_TOPK_H_
