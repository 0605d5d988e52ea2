#ifndef INFINI_OPS_OPS_ROUTING_H_
#define INFINI_OPS_OPS_ROUTING_H_

// The choice of each token's experts. Experts are ranked by score + bias, in float32. NaN there
// counts as -inf, and among equals the lower index is better. A weight is the score alone.

#include <cstdint>
#include <optional>

#include "infini/ops/operators/grouped_topk.h"
#include "infini/ops/operators/topk_sigmoid.h"
#include "infini/ops/operators/topk_softmax.h"

namespace infini::ops {

enum class Scoring : std::uint8_t { kAsGiven, kSoftmax, kSigmoid };

/// Only the experts of the best `kept` of `count` equal runs compete, and a run ranks by the sum of
/// its best two. The score, the bias and both sums are each rounded to the dtype of the input, and
/// the sigmoid is tanh(x / 2) / 2 + 1 / 2. An expert whose input is not finite ranks last, with
/// weight 0. If a kept run's sum is -inf, the token gets the first experts, at 1 / topk each.
struct ExpertGroups {
  std::int64_t count;
  std::int64_t kept;
};

struct RoutingProblem {
  /// `[T, E]`, of `ModelTypes`, with E < 2^31.
  Tensor input;
  /// `[T, topk]` of float32, with 0 < topk ≤ E.
  Tensor weights;
  /// `[T, topk]`, of `IndexTypes`.
  Tensor indices;
  /// Without groups, a score that is not finite counts as 0.
  Scoring scoring = Scoring::kAsGiven;
  bool renormalize = false;
  /// Multiplies the weights last.
  double factor = 1;
  /// `[E]`, of `ModelTypes`.
  std::optional<Tensor> bias = std::nullopt;
  /// `[T]`, of bytes. A token that is marked gets indices of -1, and its usual weights.
  std::optional<Tensor> is_padding = std::nullopt;
  /// `[T, topk]` of int32, for slot · T + token.
  std::optional<Tensor> token_expert_indices = std::nullopt;
  std::optional<ExpertGroups> groups = std::nullopt;

  bool empty() const { return weights.numel() == 0; }
};

RoutingProblem Check(const Arguments<TopkSoftmax>& args);
RoutingProblem Check(const Arguments<TopkSigmoid>& args);
RoutingProblem Check(const Arguments<GroupedTopk>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ROUTING_H_
