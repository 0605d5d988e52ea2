#ifndef INFINI_OPS_OPS_TOPK_H_
#define INFINI_OPS_OPS_TOPK_H_

#include "infini/ops/operators/topk.h"

namespace infini::ops {

/// The best elements of each row, best first. Among equals (-0 and 0 too) the lower index is
/// better, and NaN is larger than any number. The leading dimensions are merged (see
/// `MergeDimensions`).
struct TopkProblem {
  /// `[..., N]`, of any dtype but bool.
  Tensor input;
  /// `[..., k]` with k ≤ N, of that dtype.
  Tensor values;
  /// `[..., k]`, of one of `IndexTypes` that holds N - 1.
  Tensor indices;
  bool largest;

  bool empty() const { return values.numel() == 0; }
};

TopkProblem Check(const Arguments<Topk>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_TOPK_H_
