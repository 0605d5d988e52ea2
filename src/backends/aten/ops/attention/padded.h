#ifndef INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_PADDED_H_
#define INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_PADDED_H_

// Any attention, from products and element-wise calls in float32. The host doesn't know the
// lengths, so every sequence is padded to the longest that the call allows.

#include <ATen/core/Tensor.h>

#include "ops/attention.h"

namespace infini::ops::aten {

/// Those of the problem, with one batch dimension. What it lacks is undefined. Where the queries
/// are packed, `out` and `lse` have only the first row of the batch, which all sequences share.
struct AttentionTensors {
  at::Tensor q;
  at::Tensor k;
  at::Tensor v;
  at::Tensor mask;
  at::Tensor out;
  at::Tensor lse;
};

/// Any appended tokens are already in k and v.
void AttendPadded(const AttentionProblem& problem, const AttentionTensors& tensors);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_PADDED_H_
