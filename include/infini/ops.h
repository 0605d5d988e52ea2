#ifndef INFINI_OPS_H_
#define INFINI_OPS_H_

#include "infini/ops/deprecated.h"
#include "infini/ops/device_errors.h"
#include "infini/ops/error.h"
#include "infini/ops/half.h"
#include "infini/ops/maths.h"
#include "infini/ops/operators/add.h"
#include "infini/ops/operators/apply_logit_bias.h"
#include "infini/ops/operators/apply_min_p.h"
#include "infini/ops/operators/apply_penalties.h"
#include "infini/ops/operators/apply_token_bitmask_inplace.h"
#include "infini/ops/operators/argmax.h"
#include "infini/ops/operators/cast.h"
#include "infini/ops/operators/cat.h"
#include "infini/ops/operators/conv.h"
#include "infini/ops/operators/convolution.h"
#include "infini/ops/operators/copy.h"
#include "infini/ops/operators/copy_blocks.h"
#include "infini/ops/operators/cutlass_scaled_mm.h"
#include "infini/ops/operators/embedding.h"
#include "infini/ops/operators/fill.h"
#include "infini/ops/operators/flash_attn_varlen_func.h"
#include "infini/ops/operators/flash_attn_with_kvcache.h"
#include "infini/ops/operators/fused_add_rms_norm.h"
#include "infini/ops/operators/fused_moe.h"
#include "infini/ops/operators/gelu.h"
#include "infini/ops/operators/gelu_and_mul.h"
#include "infini/ops/operators/gemm.h"
#include "infini/ops/operators/get_cutlass_moe_mm_data.h"
#include "infini/ops/operators/grouped_topk.h"
#include "infini/ops/operators/layer_norm.h"
#include "infini/ops/operators/linear.h"
#include "infini/ops/operators/log_softmax.h"
#include "infini/ops/operators/matmul.h"
#include "infini/ops/operators/moe_align_block_size.h"
#include "infini/ops/operators/moe_sum.h"
#include "infini/ops/operators/moe_wna16_gemm.h"
#include "infini/ops/operators/mul.h"
#include "infini/ops/operators/relu.h"
#include "infini/ops/operators/reshape_and_cache.h"
#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "infini/ops/operators/rms_norm.h"
#include "infini/ops/operators/rotary_embedding.h"
#include "infini/ops/operators/scaled_dot_product_attention.h"
#include "infini/ops/operators/sigmoid.h"
#include "infini/ops/operators/silu.h"
#include "infini/ops/operators/silu_and_mul.h"
#include "infini/ops/operators/softcap.h"
#include "infini/ops/operators/softmax.h"
#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "infini/ops/operators/topk.h"
#include "infini/ops/operators/topk_sigmoid.h"
#include "infini/ops/operators/topk_softmax.h"
#include "infini/ops/settings.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

using CoreOperators =
    TypeList<Add, ApplyLogitBias, ApplyMinP, ApplyPenalties, ApplyTokenBitmaskInplace, Argmax, Cast,
             Cat, Conv1d, Conv2d, Conv3d, Convolution, Copy, CopyBlocks, CutlassScaledMm, Embedding,
             Fill, FlashAttnVarlenFunc, FlashAttnWithKvcache, FusedAddRmsNorm, FusedMoe, Gelu,
             GeluAndMul, Gemm, GetCutlassMoeMmData, GroupedTopk, LayerNorm, Linear, LogSoftmax,
             Matmul, MoeAlignBlockSize, MoeSum, MoeWna16Gemm, Mul, Relu, ReshapeAndCache,
             ReshapeAndCacheFlash, RmsNorm, RotaryEmbedding, ScaledDotProductAttention, Sigmoid,
             Silu, SiluAndMul, Softcap, Softmax, TopKTopPSamplingFromLogits, Topk, TopkSigmoid,
             TopkSoftmax>;

using Operators = decltype(CoreOperators{} + MathsOperators{} + DeprecatedOperators{});

}  // namespace infini::ops

#endif  // INFINI_OPS_H_
