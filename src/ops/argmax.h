#ifndef INFINI_OPS_OPS_ARGMAX_H_
#define INFINI_OPS_OPS_ARGMAX_H_

#include "infini/ops/operators/argmax.h"

namespace infini::ops {

/// The first dimensions of `input` are those of `out`, merged (see `MergeDimensions`). The others,
/// one or more and none of size 0, are searched, and positions in them count in row-major order.
/// The first of equals wins, and NaN is larger than any number.
struct ArgmaxProblem {
  /// Of any dtype but bool. More than one dimension is searched only if `out` is 0-d.
  Tensor input;
  /// int64.
  Tensor out;

  bool empty() const { return out.numel() == 0; }
};

ArgmaxProblem Check(const Arguments<Argmax>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ARGMAX_H_
