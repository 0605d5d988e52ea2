#ifndef INFINI_OPS_DEPRECATED_FILL_H_
#define INFINI_OPS_DEPRECATED_FILL_H_

#include "infini/ops/deprecated/alias.h"
#include "infini/ops/unary.h"

namespace infini::ops {

INFINI_OPS_ALIAS(ZerosInfinilm, "zeros_infinilm", UnaryArguments,
                 "Deprecated: use fill with 0. input is not read.");

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_FILL_H_
