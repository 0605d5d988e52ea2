#ifndef INFINI_OPS_OPERATORS_PAGED_ATTENTION_PREFILL_INFINILM_H_
#define INFINI_OPS_OPERATORS_PAGED_ATTENTION_PREFILL_INFINILM_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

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

#endif  // INFINI_OPS_OPERATORS_PAGED_ATTENTION_PREFILL_INFINILM_H_
