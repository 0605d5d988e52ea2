#ifndef INFINI_OPS_OPERATORS_FLASH_ATTN_WITH_KVCACHE_H_
#define INFINI_OPS_OPERATORS_FLASH_ATTN_WITH_KVCACHE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API FlashAttnWithKvcache;

template <>
struct Arguments<FlashAttnWithKvcache> {
  Tensor q;
  Tensor k_cache;
  Tensor v_cache;
  std::optional<Tensor> k;
  std::optional<Tensor> v;
  std::optional<Tensor> rotary_cos;
  std::optional<Tensor> rotary_sin;
  TensorOr<std::int64_t> cache_seqlens;
  std::optional<Tensor> cache_batch_idx;
  std::optional<Tensor> cache_leftpad;
  std::optional<Tensor> block_table;
  std::optional<Tensor> alibi_slopes;
  std::optional<double> softmax_scale;
  bool causal = false;
  std::vector<std::int64_t> window_size = {-1, -1};
  double softcap = 0;
  bool rotary_interleaved = true;
  std::int64_t num_splits = 0;
  bool return_softmax_lse = false;
  Tensor out;
  std::optional<Tensor> softmax_lse;
  std::optional<Tensor> k_scale;
  std::optional<Tensor> v_scale;
  std::string kv_cache_dtype = "auto";

  static constexpr const char* kName = "flash_attn_with_kvcache";
  static constexpr const char* kDoc =
      R"(Computes attention over a cache, after storing any new tokens.

q and out are [B, Lq, H, D]. The caches are [rows, slots, Hk, D], where Hk divides H, or
[blocks, page_size, Hk, D] with block_table [B, pages]. Sequence b has the keys from
cache_leftpad[b] up to cache_seqlens[b] (a tensor, an int, or None for all), in row
cache_batch_idx[b]. k and v [B, new, Hk, D] are stored after those; cache_seqlens is not updated.
rotary_cos and rotary_sin [positions, R / 2] rotate q and k from position cache_seqlens[b]. The
other options and the caches' dtypes are those of flash_attn_varlen_func; softmax_lse is
[B, H, Lq], and num_splits is a hint.)";

  static constexpr bool Appends(const Arguments& args) { return args.k.has_value(); }

  static constexpr std::tuple kFields{
      Input("q", &Arguments::q),
      InOut("k_cache", &Arguments::k_cache, Appends),
      InOut("v_cache", &Arguments::v_cache, Appends),
      Input("k", &Arguments::k),
      Input("v", &Arguments::v),
      Input("rotary_cos", &Arguments::rotary_cos),
      Input("rotary_sin", &Arguments::rotary_sin),
      Input("cache_seqlens", &Arguments::cache_seqlens),
      Input("cache_batch_idx", &Arguments::cache_batch_idx),
      Input("cache_leftpad", &Arguments::cache_leftpad),
      Input("block_table", &Arguments::block_table),
      Input("alibi_slopes", &Arguments::alibi_slopes),
      Attribute("softmax_scale", &Arguments::softmax_scale),
      Attribute("causal", &Arguments::causal),
      Attribute("window_size", &Arguments::window_size),
      Attribute("softcap", &Arguments::softcap),
      Attribute("rotary_interleaved", &Arguments::rotary_interleaved),
      Attribute("num_splits", &Arguments::num_splits),
      Attribute("return_softmax_lse", &Arguments::return_softmax_lse),
      Input("k_scale", &Arguments::k_scale),
      Input("v_scale", &Arguments::v_scale),
      Attribute("kv_cache_dtype", &Arguments::kv_cache_dtype),
      Output("out", &Arguments::out),
      Output("softmax_lse", &Arguments::softmax_lse),
  };

  using Signatures = TypeList<
      Signature<&Arguments::q, &Arguments::k_cache, &Arguments::v_cache, &Arguments::out>,
      Signature<&Arguments::q, &Arguments::k_cache, &Arguments::v_cache, &Arguments::k,
                &Arguments::v, &Arguments::rotary_cos, &Arguments::rotary_sin,
                &Arguments::cache_seqlens, &Arguments::cache_batch_idx, &Arguments::cache_leftpad,
                &Arguments::block_table, &Arguments::alibi_slopes, &Arguments::softmax_scale,
                &Arguments::causal, &Arguments::window_size, &Arguments::softcap,
                &Arguments::rotary_interleaved, &Arguments::num_splits,
                &Arguments::return_softmax_lse, &Arguments::out, &Arguments::softmax_lse>,
      Signature<&Arguments::q, &Arguments::k_cache, &Arguments::v_cache, &Arguments::k,
                &Arguments::v, &Arguments::rotary_cos, &Arguments::rotary_sin,
                &Arguments::cache_seqlens, &Arguments::cache_batch_idx, &Arguments::cache_leftpad,
                &Arguments::block_table, &Arguments::alibi_slopes, &Arguments::softmax_scale,
                &Arguments::causal, &Arguments::window_size, &Arguments::softcap,
                &Arguments::rotary_interleaved, &Arguments::num_splits,
                &Arguments::return_softmax_lse, &Arguments::k_scale, &Arguments::v_scale,
                &Arguments::kv_cache_dtype, &Arguments::out, &Arguments::softmax_lse>>;
};

class FlashAttnWithKvcache : public Operator<FlashAttnWithKvcache> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_FLASH_ATTN_WITH_KVCACHE_H_
