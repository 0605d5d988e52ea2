#ifndef INFINI_OPS_OPERATORS_APPLY_PENALTIES_H_
#define INFINI_OPS_OPERATORS_APPLY_PENALTIES_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ApplyPenalties;

template <>
struct Arguments<ApplyPenalties> {
  Tensor logits;
  std::optional<Tensor> prompt_tokens;
  std::optional<Tensor> output_tokens;
  TensorOr<double> presence_penalties;
  TensorOr<double> frequency_penalties;
  TensorOr<double> repetition_penalties;
  std::optional<Tensor> cu_prompt_lens;
  std::optional<Tensor> cu_output_lens;

  static constexpr const char* kName = "apply_penalties";
  static constexpr const char* kDoc =
      R"(Penalises, in logits [B, V], the tokens that each row has seen.

First, the logit of a token in the row's prompt or output is divided by the repetition penalty if
it is positive, and else multiplied by it. Then a token that is n > 0 times in the output loses
n * frequency penalty + presence penalty. Each penalty is a scalar, a float tensor with one value
or one for each row, or None for no penalty.

prompt_tokens and output_tokens are each None; or [B, L], padded with -1 or V; or flat, with row
r's tokens from cu_lens[r] up to cu_lens[r + 1]. The cost follows their length, not V.)";

  static constexpr std::tuple kFields{
      InOut("logits", &Arguments::logits),
      Input("prompt_tokens", &Arguments::prompt_tokens),
      Input("output_tokens", &Arguments::output_tokens),
      Input("presence_penalties", &Arguments::presence_penalties),
      Input("frequency_penalties", &Arguments::frequency_penalties),
      Input("repetition_penalties", &Arguments::repetition_penalties),
      Input("cu_prompt_lens", &Arguments::cu_prompt_lens),
      Input("cu_output_lens", &Arguments::cu_output_lens),
  };

  using Signatures =
      TypeList<Signature<&Arguments::logits, &Arguments::prompt_tokens, &Arguments::output_tokens,
                         &Arguments::presence_penalties, &Arguments::frequency_penalties,
                         &Arguments::repetition_penalties>,
               Signature<&Arguments::logits, &Arguments::prompt_tokens, &Arguments::output_tokens,
                         &Arguments::presence_penalties, &Arguments::frequency_penalties,
                         &Arguments::repetition_penalties, &Arguments::cu_prompt_lens,
                         &Arguments::cu_output_lens>>;
};

class ApplyPenalties : public Operator<ApplyPenalties> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_APPLY_PENALTIES_H_
