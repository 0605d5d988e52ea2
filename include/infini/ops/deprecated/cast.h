#ifndef INFINI_OPS_DEPRECATED_CAST_H_
#define INFINI_OPS_DEPRECATED_CAST_H_

#include "infini/ops/deprecated/alias.h"
#include "infini/ops/unary.h"

namespace infini::ops {

INFINI_OPS_ALIAS(RearrangeInfinilm, "rearrange_infinilm", UnaryArguments,
                 "Deprecated: use copy. input and out share their shape and dtype.");

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_CAST_H_
