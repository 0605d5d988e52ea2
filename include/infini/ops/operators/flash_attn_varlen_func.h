#ifndef INFINI_OPS_OPERATORS_FLASH_ATTN_VARLEN_FUNC_H_
#define INFINI_OPS_OPERATORS_FLASH_ATTN_VARLEN_FUNC_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API FlashAttnVarlenFunc;

template <>
struct Arguments<FlashAttnVarlenFunc> {
  Tensor q;
  Tensor k;
  Tensor v;
  Tensor cu_seqlens_q;
  Tensor cu_seqlens_k;
  std::optional<Tensor> alibi_slopes;
  std::optional<Tensor> block_table;
  std::int64_t max_seqlen_q = 0;
  std::int64_t max_seqlen_k = 0;
  double dropout_p = 0;
  std::optional<double> softmax_scale;
  bool causal = false;
  std::vector<std::int64_t> window_size = {-1, -1};
  double softcap = 0;
  bool deterministic = false;
  bool return_attn_probs = false;
  Tensor out;
  std::optional<Tensor> softmax_lse;
  std::optional<Tensor> s_dmask;
  std::optional<Tensor> k_scale;
  std::optional<Tensor> v_scale;
  std::string kv_cache_dtype = "auto";

  static constexpr const char* kName = "flash_attn_varlen_func";
  static constexpr const char* kDoc = R"(Computes attention over packed sequences of any lengths.

q and out are [total_q, H, D], and k and v are [total_k, Hk, D], where Hk divides H. Sequence b
has tokens cu_seqlens[b] up to cu_seqlens[b + 1]. With block_table [B, pages], k and v are
[blocks, page_size, Hk, D]. The last query of a sequence is at the position of its last key;
causal, window_size (left, right; -1 for no limit) and alibi_slopes ([H] or [B, H]) count from
there. softmax_scale defaults to 1 / sqrt(D), and a positive softcap bounds the scores with tanh.
A query that sees no key gives zeros. dropout_p must be 0. With return_attn_probs, softmax_lse
[H, total_q] gets the log-sum-exp of the scores, and s_dmask is empty or absent.

k and v may be float16, bfloat16 or float32 whatever q is; or uint8, as reshape_and_cache_flash
wrote them with the same kv_cache_dtype, k_scale and v_scale. On the CPU, the bits of a query's
result depend on that query and its keys and values alone, with or without
deterministic.)";

  static constexpr std::tuple kFields{
      Input("q", &Arguments::q),
      Input("k", &Arguments::k),
      Input("v", &Arguments::v),
      Input("cu_seqlens_q", &Arguments::cu_seqlens_q),
      Input("cu_seqlens_k", &Arguments::cu_seqlens_k),
      Input("alibi_slopes", &Arguments::alibi_slopes),
      Input("block_table", &Arguments::block_table),
      Attribute("max_seqlen_q", &Arguments::max_seqlen_q),
      Attribute("max_seqlen_k", &Arguments::max_seqlen_k),
      Attribute("dropout_p", &Arguments::dropout_p),
      Attribute("softmax_scale", &Arguments::softmax_scale),
      Attribute("causal", &Arguments::causal),
      Attribute("window_size", &Arguments::window_size),
      Attribute("softcap", &Arguments::softcap),
      Attribute("deterministic", &Arguments::deterministic),
      Attribute("return_attn_probs", &Arguments::return_attn_probs),
      Input("k_scale", &Arguments::k_scale),
      Input("v_scale", &Arguments::v_scale),
      Attribute("kv_cache_dtype", &Arguments::kv_cache_dtype),
      Output("out", &Arguments::out),
      Output("softmax_lse", &Arguments::softmax_lse),
      Output("s_dmask", &Arguments::s_dmask),
  };

  using Signatures = TypeList<
      Signature<&Arguments::q, &Arguments::k, &Arguments::v, &Arguments::cu_seqlens_q,
                &Arguments::cu_seqlens_k, &Arguments::max_seqlen_q, &Arguments::max_seqlen_k,
                &Arguments::out>,
      Signature<&Arguments::q, &Arguments::k, &Arguments::v, &Arguments::cu_seqlens_q,
                &Arguments::cu_seqlens_k, &Arguments::alibi_slopes, &Arguments::block_table,
                &Arguments::max_seqlen_q, &Arguments::max_seqlen_k, &Arguments::dropout_p,
                &Arguments::softmax_scale, &Arguments::causal, &Arguments::window_size,
                &Arguments::softcap, &Arguments::deterministic, &Arguments::return_attn_probs,
                &Arguments::out, &Arguments::softmax_lse, &Arguments::s_dmask>,
      Signature<&Arguments::q, &Arguments::k, &Arguments::v, &Arguments::cu_seqlens_q,
                &Arguments::cu_seqlens_k, &Arguments::alibi_slopes, &Arguments::block_table,
                &Arguments::max_seqlen_q, &Arguments::max_seqlen_k, &Arguments::dropout_p,
                &Arguments::softmax_scale, &Arguments::causal, &Arguments::window_size,
                &Arguments::softcap, &Arguments::deterministic, &Arguments::return_attn_probs,
                &Arguments::k_scale, &Arguments::v_scale, &Arguments::kv_cache_dtype,
                &Arguments::out, &Arguments::softmax_lse, &Arguments::s_dmask>>;
};

class FlashAttnVarlenFunc : public Operator<FlashAttnVarlenFunc> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_FLASH_ATTN_VARLEN_FUNC_H_
