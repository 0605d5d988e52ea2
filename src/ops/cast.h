#ifndef INFINI_OPS_OPS_CAST_H_
#define INFINI_OPS_OPS_CAST_H_

#include "infini/ops/operators/cast.h"
#include "infini/ops/operators/copy.h"

namespace infini::ops {

/// The tensors have one shape, with merged dimensions (see `MergeDimensions`), and any dtypes. If
/// those are equal the bits are copied, and the two may be one view; otherwise see cast_math.h.
struct CastProblem {
  Tensor input;
  Tensor out;

  bool empty() const { return out.numel() == 0; }
};

CastProblem Check(const Arguments<Cast>& args);
CastProblem Check(const Arguments<Copy>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CAST_H_
