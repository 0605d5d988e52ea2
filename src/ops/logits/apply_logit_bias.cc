#include "core/dispatch.h"
#include "ops/logits/shared.h"

namespace infini::ops {

LogitBiasProblem Check(const Arguments<ApplyLogitBias>& args) {
  RequireLogits(args.logits);
  RequireIndices({"rows", args.rows});
  RequireRank({"rows", args.rows}, 1);
  RequireIndices({"token_ids", args.token_ids});
  RequireShape({"token_ids", args.token_ids}, args.rows.shape());
  RequireFloat({"bias", args.bias});
  RequireShape({"bias", args.bias}, args.rows.shape());
  return {args.logits, args.rows, args.token_ids, args.bias};
}

void CheckValues(const LogitBiasProblem& problem) {
  problem.Rows().CheckAll();
  problem.Tokens().CheckAll();
}

template struct detail::Dispatcher<ApplyLogitBias>;

}  // namespace infini::ops
