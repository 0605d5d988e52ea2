#ifndef INFINI_OPS_BACKENDS_ATEN_ACTIVATE_H_
#define INFINI_OPS_BACKENDS_ATEN_ACTIVATE_H_

#include <ATen/core/Tensor.h>

#include "ops/activation.h"

namespace infini::ops::aten {

/// A new tensor of the dtype of `x`, which is float32 or float64 for all but ReLU.
at::Tensor Activate(Activation activation, const at::Tensor& x);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_ACTIVATE_H_
