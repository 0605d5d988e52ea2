#ifndef INFINI_OPS_OPERATORS_APPLY_LOGIT_BIAS_H_
#define INFINI_OPS_OPERATORS_APPLY_LOGIT_BIAS_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ApplyLogitBias;

template <>
struct Arguments<ApplyLogitBias> {
  Tensor logits;
  Tensor rows;
  Tensor token_ids;
  Tensor bias;

  static constexpr const char* kName = "apply_logit_bias";
  static constexpr const char* kDoc =
      R"(Adds bias[i] to logits[rows[i], token_ids[i]], for each i in order.

logits is [B, V]. rows and token_ids are [N] indices, and bias is [N] of any floating-point dtype.
A bias of -inf bans a token.)";

  static constexpr std::tuple kFields{
      InOut("logits", &Arguments::logits),
      Input("rows", &Arguments::rows),
      Input("token_ids", &Arguments::token_ids),
      Input("bias", &Arguments::bias),
  };

  using Signatures = TypeList<
      Signature<&Arguments::logits, &Arguments::rows, &Arguments::token_ids, &Arguments::bias>>;
};

class ApplyLogitBias : public Operator<ApplyLogitBias> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_APPLY_LOGIT_BIAS_H_
