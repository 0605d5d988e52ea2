#ifndef INFINI_OPS_OPS_MOE_SUM_H_
#define INFINI_OPS_OPS_MOE_SUM_H_

#include <optional>

#include "infini/ops/operators/moe_sum.h"

namespace infini::ops {

/// Starts from 0 and adds a token's slots in order, in float32. A slot that is left out is not
/// read.
struct MoeSumProblem {
  /// `[T, topk, H]`, of `ModelTypes`.
  Tensor input;
  /// `[T, topk]`, of int32 or int64. A negative id leaves its slot out.
  std::optional<Tensor> ids;
  /// A vector of int32, only with `ids`. So does an id past its end, or one that it makes negative.
  std::optional<Tensor> map;
  /// `[T, H]`, of the input's dtype.
  Tensor out;

  bool empty() const { return out.numel() == 0; }
};

MoeSumProblem Check(const Arguments<MoeSum>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_SUM_H_
