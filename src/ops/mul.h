#ifndef INFINI_OPS_OPS_MUL_H_
#define INFINI_OPS_OPS_MUL_H_

#include "infini/ops/operators/mul.h"

namespace infini::ops {

/// The three tensors have one dtype and one shape, with merged dimensions (see `MergeDimensions`).
struct MulProblem {
  Tensor input;
  Tensor other;
  Tensor out;

  bool empty() const { return out.numel() == 0; }
};

MulProblem Check(const Arguments<Mul>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MUL_H_
