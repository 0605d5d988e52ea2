#ifndef INFINI_OPS_DEPRECATED_GELU_H_
#define INFINI_OPS_DEPRECATED_GELU_H_

#include "infini/ops/deprecated/alias.h"
#include "infini/ops/operators/gelu.h"
#include "infini/ops/unary.h"

namespace infini::ops {

INFINI_OPS_ALIAS(GeluInfinilm, "gelu_infinilm", Arguments<Gelu>,
                 "Deprecated: use gelu. approximate must be 'none' or empty.");
INFINI_OPS_ALIAS(GelutanhInfinilm, "gelutanh_infinilm", UnaryArguments,
                 "Deprecated: use gelu with 'tanh'.");

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_GELU_H_
