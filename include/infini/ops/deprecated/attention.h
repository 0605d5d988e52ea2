#ifndef INFINI_OPS_DEPRECATED_ATTENTION_H_
#define INFINI_OPS_DEPRECATED_ATTENTION_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API KvCachingInfinilm;

template <>
struct Arguments<KvCachingInfinilm> {
  Tensor k;
  Tensor v;
  Tensor past_kv_lengths;
  Tensor k_cache;
  Tensor v_cache;

  static constexpr const char* kName = "kv_caching_infinilm";
  static constexpr const char* kDoc =
      R"(Deprecated: flash_attn_with_kvcache appends keys and values itself.

k and v are [B, H, S, D], and the caches are [B, H, L, D]. Sequence b is written to the S rows from
past_kv_lengths[b] on, which must exist. The lengths are not updated.)";

  static constexpr std::tuple kFields{
      Input("k", &Arguments::k),
      Input("v", &Arguments::v),
      Input("past_kv_lengths", &Arguments::past_kv_lengths),
      InOut("k_cache", &Arguments::k_cache),
      InOut("v_cache", &Arguments::v_cache),
  };

  using Signatures = TypeList<Signature<&Arguments::k, &Arguments::v, &Arguments::past_kv_lengths,
                                        &Arguments::k_cache, &Arguments::v_cache>>;
};

class KvCachingInfinilm : public Operator<KvCachingInfinilm> {};

class INFINI_OPS_API PagedAttentionInfinilm;

template <>
struct Arguments<PagedAttentionInfinilm> {
  Tensor q;
  Tensor k_cache;
  Tensor v_cache;
  Tensor block_tables;
  Tensor seq_lens;
  std::optional<Tensor> alibi_slopes;
  double scale = 0;
  Tensor out;

  static constexpr const char* kName = "paged_attention_infinilm";
  static constexpr const char* kDoc =
      R"(Computes attention for one query a sequence, over a paged cache.

Deprecated: flash_attn_with_kvcache does the same. q and out are [B, H, D], and the caches are
[blocks, Hk, page_size, D]. Sequence b has seq_lens[b] keys, in the pages that block_tables[b]
lists. alibi_slopes is float32 [H].)";

  static constexpr std::tuple kFields{
      Input("q", &Arguments::q),
      Input("k_cache", &Arguments::k_cache),
      Input("v_cache", &Arguments::v_cache),
      Input("block_tables", &Arguments::block_tables),
      Input("seq_lens", &Arguments::seq_lens),
      Input("alibi_slopes", &Arguments::alibi_slopes),
      Attribute("scale", &Arguments::scale),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::q, &Arguments::k_cache, &Arguments::v_cache,
                         &Arguments::block_tables, &Arguments::seq_lens, &Arguments::alibi_slopes,
                         &Arguments::scale, &Arguments::out>>;
};

class PagedAttentionInfinilm : public Operator<PagedAttentionInfinilm> {};

class INFINI_OPS_API PagedAttentionPrefillInfinilm;

template <>
struct Arguments<PagedAttentionPrefillInfinilm> {
  Tensor q;
  Tensor k_cache;
  Tensor v_cache;
  Tensor block_tables;
  Tensor seq_lens;
  Tensor cum_seq_lens_q;
  std::optional<Tensor> alibi_slopes;
  double scale = 0;
  Tensor out;

  static constexpr const char* kName = "paged_attention_prefill_infinilm";
  static constexpr const char* kDoc =
      R"(Computes causal attention for packed queries, over a paged cache.

Deprecated: flash_attn_varlen_func does the same. q and out are [total_q, H, D], and the caches are
[blocks, Hk, page_size, D]. Sequence b has queries cum_seq_lens_q[b] up to cum_seq_lens_q[b + 1],
and seq_lens[b] keys, the queries' own included, in the pages that block_tables[b] lists.
alibi_slopes is float32 [H].)";

  static constexpr std::tuple kFields{
      Input("q", &Arguments::q),
      Input("k_cache", &Arguments::k_cache),
      Input("v_cache", &Arguments::v_cache),
      Input("block_tables", &Arguments::block_tables),
      Input("seq_lens", &Arguments::seq_lens),
      Input("cum_seq_lens_q", &Arguments::cum_seq_lens_q),
      Input("alibi_slopes", &Arguments::alibi_slopes),
      Attribute("scale", &Arguments::scale),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::q, &Arguments::k_cache, &Arguments::v_cache,
                         &Arguments::block_tables, &Arguments::seq_lens, &Arguments::cum_seq_lens_q,
                         &Arguments::alibi_slopes, &Arguments::scale, &Arguments::out>>;
};

class PagedAttentionPrefillInfinilm : public Operator<PagedAttentionPrefillInfinilm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_ATTENTION_H_
