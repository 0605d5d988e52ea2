#ifndef INFINI_OPS_OPERATORS_APPLY_TOKEN_BITMASK_INPLACE_H_
#define INFINI_OPS_OPERATORS_APPLY_TOKEN_BITMASK_INPLACE_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ApplyTokenBitmaskInplace;

template <>
struct Arguments<ApplyTokenBitmaskInplace> {
  Tensor logits;
  Tensor bitmask;
  std::optional<std::int64_t> vocab_size;
  std::optional<Tensor> indices;

  static constexpr const char* kName = "apply_token_bitmask_inplace";
  static constexpr const char* kDoc =
      R"(Sets to -inf the logits of the tokens that bitmask does not allow.

logits is [B, V] and bitmask is int32 [B, W], or each is one row. As in xgrammar, bit t % 32 of word
t / 32 is 1 if token t is allowed. Logits from vocab_size on are left as they are; None means the
lesser of V and 32 W. With indices, only those rows are masked, each by the same row of bitmask.)";

  static constexpr std::tuple kFields{
      InOut("logits", &Arguments::logits),
      Input("bitmask", &Arguments::bitmask),
      Attribute("vocab_size", &Arguments::vocab_size),
      Input("indices", &Arguments::indices),
  };

  using Signatures = TypeList<Signature<&Arguments::logits, &Arguments::bitmask>,
                              Signature<&Arguments::logits, &Arguments::bitmask,
                                        &Arguments::vocab_size, &Arguments::indices>>;
};

class ApplyTokenBitmaskInplace : public Operator<ApplyTokenBitmaskInplace> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_APPLY_TOKEN_BITMASK_INPLACE_H_
