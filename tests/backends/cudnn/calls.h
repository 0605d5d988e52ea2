#ifndef INFINI_OPS_TESTS_CUDNN_CALLS_H_
#define INFINI_OPS_TESTS_CUDNN_CALLS_H_

// Calls as engines and models make them, on tensors without memory.

#include <cstdint>

#include "backends/cuda/cudnn/shape.h"
#include "ops/attention/arguments.h"

namespace infini::ops::cuda::cudnn {

inline Tensor Unplaced(const Tensor::Shape& shape, DataType dtype = DataType::kBFloat16) {
  return {nullptr, shape, dtype};
}

/// By default, one causal prompt of Llama 3 8B.
struct Call {
  Tensor::Size batch = 1;
  Tensor::Size queries = 512;
  Tensor::Size keys = 512;
  /// 0 for no pages.
  Tensor::Size page_size = 0;
  Tensor::Size heads = 32;
  Tensor::Size key_heads = 8;
  Tensor::Size size = 128;
  Tensor::Size value_size = size;
  DataType dtype = DataType::kBFloat16;
  std::int64_t left = -1;
  std::int64_t right = 0;

  /// Through `flash_attn_varlen_func`, with the queries a slice of a fused projection.
  AttentionProblem Packed() const {
    const Tensor starts = Unplaced({batch + 1}, DataType::kInt32);
    const Tensor::Size tokens = queries + batch - 1;
    Arguments<FlashAttnVarlenFunc> args;
    args.q = Unplaced({tokens, heads + 2 * key_heads, size}, dtype);
    args.q = args.q.View({tokens, heads, size}, args.q.strides());
    args.out = Unplaced({tokens, heads, value_size}, dtype);
    args.k = page_size > 0 ? Pages(size) : Unplaced({keys + batch - 1, key_heads, size}, dtype);
    args.v = page_size > 0 ? Pages(value_size)
                           : Unplaced({keys + batch - 1, key_heads, value_size}, dtype);
    args.cu_seqlens_q = args.cu_seqlens_k = starts;
    if (page_size > 0) args.block_table = Unplaced({batch, keys}, DataType::kInt32);
    args.max_seqlen_q = static_cast<std::int64_t>(queries);
    args.max_seqlen_k = static_cast<std::int64_t>(keys);
    args.window_size = {left, right};
    return Check(args);
  }

  /// Through `flash_attn_with_kvcache`, on a cache of `keys` slots for each sequence.
  AttentionProblem Cached() const {
    Arguments<FlashAttnWithKvcache> args;
    args.q = Unplaced({batch, queries, heads, size}, dtype);
    args.out = Unplaced({batch, queries, heads, value_size}, dtype);
    args.k_cache = Unplaced({batch, keys, key_heads, size}, dtype);
    args.v_cache = Unplaced({batch, keys, key_heads, value_size}, dtype);
    args.cache_seqlens.tensor = Unplaced({batch}, DataType::kInt32);
    args.window_size = {left, right};
    return Check(args);
  }

  /// Through `scaled_dot_product_attention`, with each head's tokens together.
  AttentionProblem HeadByHead() const {
    Arguments<ScaledDotProductAttention> args;
    args.query = Unplaced({batch, heads, queries, size}, dtype);
    args.key = Unplaced({batch, key_heads, keys, size}, dtype);
    args.value = Unplaced({batch, key_heads, keys, value_size}, dtype);
    args.out = Unplaced({batch, heads, queries, value_size}, dtype);
    args.is_causal = right == 0;
    args.enable_gqa = true;
    return Check(args);
  }

 private:
  Tensor Pages(Tensor::Size width) const {
    return Unplaced({1000, page_size, key_heads, width}, dtype);
  }
};

}  // namespace infini::ops::cuda::cudnn

#endif  // INFINI_OPS_TESTS_CUDNN_CALLS_H_
