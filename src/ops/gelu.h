#ifndef INFINI_OPS_OPS_GELU_H_
#define INFINI_OPS_OPS_GELU_H_

#include <string_view>

#include "infini/ops/operators/gelu.h"
#include "ops/activation.h"

namespace infini::ops {

/// `kGelu` for "none" and `kGeluTanh` for "tanh". Refuses the rest.
Activation ParseGeluForm(std::string_view approximate);

/// With either form of GELU. It has a kernel of its own, as some back ends have no other
/// activation.
struct GeluProblem : ActivationProblem {};

GeluProblem Check(const Arguments<Gelu>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_GELU_H_
