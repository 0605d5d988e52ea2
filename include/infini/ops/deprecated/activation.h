#ifndef INFINI_OPS_DEPRECATED_ACTIVATION_H_
#define INFINI_OPS_DEPRECATED_ACTIVATION_H_

#include "infini/ops/deprecated/alias.h"
#include "infini/ops/operators/relu.h"
#include "infini/ops/operators/sigmoid.h"

namespace infini::ops {

INFINI_OPS_ALIAS(ReluInfinilm, "relu_infinilm", Arguments<Relu>,
                 "Deprecated: another name for relu.");
INFINI_OPS_ALIAS(SigmoidInfinilm, "sigmoid_infinilm", Arguments<Sigmoid>,
                 "Deprecated: another name for sigmoid.");

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_ACTIVATION_H_
