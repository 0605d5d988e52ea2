#ifndef INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_FUSED_H_
#define INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_FUSED_H_

// Prefill by PyTorch's fused kernels, which round the softmax's weights to the dtype of v.

#include "ops/attention.h"

namespace infini::ops::aten {

/// Whether this is a prefill that one of them takes. It reads no memory.
bool IsFused(const AttentionProblem& problem);

void AttendFused(const AttentionProblem& problem);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_FUSED_H_
