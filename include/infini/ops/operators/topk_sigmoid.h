#ifndef INFINI_OPS_OPERATORS_TOPK_SIGMOID_H_
#define INFINI_OPS_OPERATORS_TOPK_SIGMOID_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API TopkSigmoid;

template <>
struct Arguments<TopkSigmoid> {
  Tensor gating_output;
  std::optional<Tensor> e_score_correction_bias;
  std::optional<Tensor> is_padding;
  bool renormalize = false;
  double routed_scaling_factor = 1;
  Tensor topk_weights;
  Tensor topk_ids;
  std::optional<Tensor> token_expert_indices;

  static constexpr const char* kName = "topk_sigmoid";
  static constexpr const char* kDoc =
      R"(Routes each token to its topk experts, by the sigmoid of gating_output.

It is topk_softmax with another score. routed_scaling_factor multiplies the weights last.)";

  static constexpr std::tuple kFields{
      Input("gating_output", &Arguments::gating_output),
      Input("e_score_correction_bias", &Arguments::e_score_correction_bias),
      Input("is_padding", &Arguments::is_padding),
      Attribute("renormalize", &Arguments::renormalize),
      Attribute("routed_scaling_factor", &Arguments::routed_scaling_factor),
      Output("topk_weights", &Arguments::topk_weights),
      Output("topk_ids", &Arguments::topk_ids),
      Output("token_expert_indices", &Arguments::token_expert_indices),
  };

  using Signatures = TypeList<
      Signature<&Arguments::gating_output, &Arguments::e_score_correction_bias,
                &Arguments::is_padding, &Arguments::renormalize, &Arguments::routed_scaling_factor,
                &Arguments::topk_weights, &Arguments::topk_ids, &Arguments::token_expert_indices>>;
};

class TopkSigmoid : public Operator<TopkSigmoid> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_TOPK_SIGMOID_H_
