#ifndef INFINI_OPS_OPERATORS_TOPK_SOFTMAX_H_
#define INFINI_OPS_OPERATORS_TOPK_SOFTMAX_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API TopkSoftmax;

template <>
struct Arguments<TopkSoftmax> {
  Tensor gating_output;
  std::optional<Tensor> bias;
  std::optional<Tensor> is_padding;
  bool renormalize = false;
  Tensor topk_weights;
  Tensor topk_indices;
  std::optional<Tensor> token_expert_indices;

  static constexpr const char* kName = "topk_softmax";
  static constexpr const char* kDoc =
      R"(Routes each token to its topk experts, by the softmax of gating_output.

gating_output is [T, E], and the outputs are [T, topk], best first: float32 weights, indices of any
index dtype, and int32 token_expert_indices, which gets slot * T + token and may be None.

Experts are ranked by score + bias, float32 [E], and ties go to the lower index. A weight is the
score without the bias, divided by the sum of the token's weights if renormalize is set. A score
that is not finite counts as 0. A token marked in is_padding, bool [T], gets indices of -1.)";

  static constexpr std::tuple kFields{
      Input("gating_output", &Arguments::gating_output),
      Input("bias", &Arguments::bias),
      Input("is_padding", &Arguments::is_padding),
      Attribute("renormalize", &Arguments::renormalize),
      Output("topk_weights", &Arguments::topk_weights),
      Output("topk_indices", &Arguments::topk_indices),
      Output("token_expert_indices", &Arguments::token_expert_indices),
  };

  using Signatures =
      TypeList<Signature<&Arguments::gating_output, &Arguments::bias, &Arguments::is_padding,
                         &Arguments::renormalize, &Arguments::topk_weights,
                         &Arguments::topk_indices, &Arguments::token_expert_indices>>;
};

class TopkSoftmax : public Operator<TopkSoftmax> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_TOPK_SOFTMAX_H_
