#ifndef INFINI_OPS_BACKENDS_CAMBRICON_OP_TENSOR_H_
#define INFINI_OPS_BACKENDS_CAMBRICON_OP_TENSOR_H_

#include "backends/common/workspace.h"
#include "infini/ops/tensor.h"

namespace infini::ops::cambricon {

/// `out = base + scale * addend` in float32, rounded once, for tensors of one shape and any
/// strides. Their dtypes are all one, or `base` is float32.
void AddScaled(Tensor base, float scale, Tensor addend, Tensor out,
               accelerator::Workspace& workspace);

}  // namespace infini::ops::cambricon

#endif  // INFINI_OPS_BACKENDS_CAMBRICON_OP_TENSOR_H_
