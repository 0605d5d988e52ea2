#ifndef INFINI_OPS_OPS_LOGITS_H_
#define INFINI_OPS_OPS_LOGITS_H_

// What is done to logits before a draw. In each problem they are `[B, V]` of any float dtype, and
// are changed in place.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "infini/ops/operators/apply_logit_bias.h"
#include "infini/ops/operators/apply_min_p.h"
#include "infini/ops/operators/apply_penalties.h"
#include "infini/ops/operators/apply_token_bitmask_inplace.h"
#include "ops/host_values.h"
#include "ops/sampling.h"

namespace infini::ops {

/// Some tokens for each row of logits, of `IndexTypes`. -1 and V among them are padding.
struct TokenHistory {
  const char* name;
  const char* cu_lens_name;
  /// `[B, L]`, or `[N]` with `cu_lens`. Without it, no row has any.
  std::optional<Tensor> tokens;
  /// `[B + 1]`.
  std::optional<Tensor> cu_lens;

  /// A row's tokens, as a vector. Refuses `cu_lens` that fall, or lie outside them.
  Tensor Of(std::int64_t row) const;
};

struct PenaltiesProblem {
  Tensor logits;
  TokenHistory prompt;
  TokenHistory output;
  PerRow<double> presence = {0};
  PerRow<double> frequency = {0};
  PerRow<double> repetition = {1};

  bool empty() const { return logits.numel() == 0; }
  Device flagged_device() const { return logits.device(); }
};

struct LogitBiasProblem {
  Tensor logits;
  /// `[N]` each.
  Tensor rows;
  Tensor token_ids;
  Tensor bias;

  bool empty() const { return bias.numel() == 0; }
  Device flagged_device() const { return logits.device(); }
  HostIndices Rows() const { return {"rows", rows, Extent(logits, 0), "rows of logits"}; }
  HostIndices Tokens() const { return {"token_ids", token_ids, Extent(logits, 1), "tokens"}; }
};

/// A logit stays if it is at least its row's largest plus temperature · ln(min_p). A row with NaN
/// stays whole.
struct MinPProblem {
  Tensor logits;
  PerRow<double> min_p = {0};
  PerRow<double> temperature = {1};

  bool empty() const { return logits.numel() == 0; }
  Device flagged_device() const { return logits.device(); }
};

struct TokenBitmaskProblem {
  static constexpr std::int64_t kWordBits = 32;

  /// Only the columns that are masked.
  Tensor logits;
  /// int32, with a bit for each of those. It has B rows, unless there are `indices`.
  Tensor bitmask;
  /// `[N]`: the rows to mask, perhaps some twice.
  std::optional<Tensor> indices;

  /// `listed` is `indices`.
  HostIndices Rows(const Tensor& listed) const {
    return {"indices", listed, rows(), "rows that both logits and bitmask have"};
  }
  std::int64_t rows() const { return std::min(Extent(logits, 0), Extent(bitmask, 0)); }
  bool empty() const { return logits.numel() == 0; }
  Device flagged_device() const { return logits.device(); }
};

PenaltiesProblem Check(const Arguments<ApplyPenalties>& args);
LogitBiasProblem Check(const Arguments<ApplyLogitBias>& args);
MinPProblem Check(const Arguments<ApplyMinP>& args);
TokenBitmaskProblem Check(const Arguments<ApplyTokenBitmaskInplace>& args);

void CheckValues(const PenaltiesProblem& problem);
void CheckValues(const LogitBiasProblem& problem);
void CheckValues(const MinPProblem& problem);
void CheckValues(const TokenBitmaskProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_LOGITS_H_
