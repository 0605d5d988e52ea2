#ifndef INFINI_OPS_OPS_SOFTMAX_H_
#define INFINI_OPS_OPS_SOFTMAX_H_

#include "infini/ops/operators/softmax.h"

namespace infini::ops {

/// A softmax along the last dimension. A row with NaN or +inf, or with only -inf, becomes NaN.
///
/// The tensors have one shape, with the leading dimensions merged (see `MergeDimensions`). `out`
/// has the float dtype of `input`, or float32 if that has 16 bits. It may be exactly `input`.
struct SoftmaxProblem {
  Tensor input;
  Tensor out;
  /// If set, the last two dimensions are `[S, T]` with S ≤ T. Row i takes the softmax of its first
  /// T - S + i + 1 elements; the others are not read, and become 0.
  bool causal;
  /// A finite factor of the input. It is 1 unless the two dtypes are equal. If it is 0, the input
  /// is not read.
  double scale = 1;

  bool empty() const { return out.numel() == 0; }
};

SoftmaxProblem Check(const Arguments<Softmax>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SOFTMAX_H_
