#ifndef INFINI_OPS_OPS_DEPRECATED_H_
#define INFINI_OPS_OPS_DEPRECATED_H_

// Each deprecated operator comes down to the problem of a current one. A mere alias has no check of
// its own.

#include "infini/ops/deprecated.h"
#include "ops/activation.h"
#include "ops/attention.h"
#include "ops/cache_write.h"
#include "ops/cast.h"
#include "ops/convolution.h"
#include "ops/fill.h"
#include "ops/gated.h"
#include "ops/gelu.h"
#include "ops/norm.h"
#include "ops/rotary_embedding.h"
#include "ops/routing.h"
#include "ops/sampling.h"
#include "ops/softmax.h"

namespace infini::ops {

NormProblem Check(const Arguments<AddRmsNorm>& args);
SoftmaxProblem Check(const Arguments<CausalSoftmax>& args);
ConvolutionProblem Check(const Arguments<ConvInfinilm>& args);
GeluProblem Check(const Arguments<GeluInfinilm>& args);
GeluProblem Check(const Arguments<GelutanhInfinilm>& args);
AttentionProblem Check(const Arguments<KvCachingInfinilm>& args);
AttentionProblem Check(const Arguments<PagedAttentionInfinilm>& args);
AttentionProblem Check(const Arguments<PagedAttentionPrefillInfinilm>& args);
CacheWriteProblem Check(const Arguments<PagedCachingInfinilm>& args);
SamplingProblem Check(const Arguments<RandomSampleInfinilm>& args);
CastProblem Check(const Arguments<RearrangeInfinilm>& args);
RotaryProblem Check(const Arguments<RotaryEmbeddingInfinilm>& args);
SoftmaxProblem Check(const Arguments<ScaledSoftmax>& args);
GatedProblem Check(const Arguments<Swiglu>& args);
SamplingProblem Check(const Arguments<TopKTopPSampleInfinilm>& args);
SamplingProblem Check(const Arguments<TopKTopPSampler>& args);
RoutingProblem Check(const Arguments<TopksoftmaxInfinilm>& args);
FillProblem Check(const Arguments<ZerosInfinilm>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_DEPRECATED_H_
