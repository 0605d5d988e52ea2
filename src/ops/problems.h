#ifndef INFINI_OPS_OPS_PROBLEMS_H_
#define INFINI_OPS_OPS_PROBLEMS_H_

// Every operator with its `Check`, for the back ends that go through `Operators`.

#include "infini/ops.h"
#include "ops/activation.h"
#include "ops/add.h"
#include "ops/argmax.h"
#include "ops/attention.h"
#include "ops/cache_write.h"
#include "ops/cast.h"
#include "ops/cat.h"
#include "ops/convolution.h"
#include "ops/copy_blocks.h"
#include "ops/cutlass_scaled_mm.h"
#include "ops/deprecated.h"
#include "ops/embedding.h"
#include "ops/fill.h"
#include "ops/fused_moe.h"
#include "ops/gated.h"
#include "ops/gelu.h"
#include "ops/gemm.h"
#include "ops/log_softmax.h"
#include "ops/logits.h"
#include "ops/maths.h"
#include "ops/moe_sum.h"
#include "ops/moe_wna16_gemm.h"
#include "ops/mul.h"
#include "ops/norm.h"
#include "ops/rotary_embedding.h"
#include "ops/route_order.h"
#include "ops/routing.h"
#include "ops/sampling.h"
#include "ops/softcap.h"
#include "ops/softmax.h"
#include "ops/topk.h"

namespace infini::ops {

/// Refuses what the tensors of a problem hold, such as an index out of range. Only providers on the
/// CPU call it: a device would have to be waited for. Most problems take any values.
template <class Problem>
void CheckValues(const Problem& /*problem*/) {}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_PROBLEMS_H_
