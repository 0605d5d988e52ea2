#ifndef INFINI_OPS_DEPRECATED_H_
#define INFINI_OPS_DEPRECATED_H_

// What exists only for programs written for the upstream InfiniOps. Each header in deprecated/ is
// named after the kernel that runs its operators.

#include "infini/ops/deprecated/activation.h"
#include "infini/ops/deprecated/attention.h"
#include "infini/ops/deprecated/cache_write.h"
#include "infini/ops/deprecated/cast.h"
#include "infini/ops/deprecated/convolution.h"
#include "infini/ops/deprecated/fill.h"
#include "infini/ops/deprecated/gated.h"
#include "infini/ops/deprecated/gelu.h"
#include "infini/ops/deprecated/norm.h"
#include "infini/ops/deprecated/rotary_embedding.h"
#include "infini/ops/deprecated/routing.h"
#include "infini/ops/deprecated/sampling.h"
#include "infini/ops/deprecated/softmax.h"

namespace infini::ops {

using DeprecatedOperators =
    TypeList<AddRmsNorm, CausalSoftmax, CausalSoftmaxInfinilm, ConvInfinilm, GeluInfinilm,
             GelutanhInfinilm, KvCachingInfinilm, PagedAttentionInfinilm,
             PagedAttentionPrefillInfinilm, PagedCachingInfinilm, RandomSampleInfinilm,
             RearrangeInfinilm, ReluInfinilm, RotaryEmbeddingInfinilm, ScaledSoftmax,
             ScaledSoftmaxInfinilm, SigmoidInfinilm, SiluAndMulInfinilm, SoftmaxInfinilm, Swiglu,
             TopKTopPSampleInfinilm, TopKTopPSampler, TopksoftmaxInfinilm, ZerosInfinilm>;

}  // namespace infini::ops

namespace infini::rt {

using DataType = ops::DataType;
using Device = ops::Device;
using TensorView = ops::Tensor;

}  // namespace infini::rt

#endif  // INFINI_OPS_DEPRECATED_H_
