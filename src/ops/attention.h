#ifndef INFINI_OPS_OPS_ATTENTION_H_
#define INFINI_OPS_OPS_ATTENTION_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/dtypes.h"
#include "infini/ops/operators/flash_attn_varlen_func.h"
#include "infini/ops/operators/flash_attn_with_kvcache.h"
#include "infini/ops/operators/scaled_dot_product_attention.h"
#include "ops/attention_math.h"
#include "ops/float8_math.h"
#include "ops/rotary_math.h"

namespace infini::ops {

/// A tensor of one of `IndexTypes`, and its name for errors.
struct NamedIndices {
  const char* name;
  Tensor tensor;
};

/// Where the tokens of sequence `b` lie. With any of the tensors, the batch has one dimension.
struct SequenceLayout {
  /// [B + 1]. Its queries are tokens `query_starts[b]` up to `query_starts[b + 1]` of q[b], and
  /// those of no sequence are not written. Without it, they are all the tokens of q[b].
  std::optional<NamedIndices> query_starts;
  /// [B + 1]. Likewise for its keys; with a `block_table` only the difference counts, as their end.
  std::optional<NamedIndices> key_starts;
  /// [B]. Or else where its keys end, before any are appended.
  std::optional<NamedIndices> key_ends;
  /// Or else that end for all sequences, which is known to fit, appended keys included.
  std::int64_t key_end = 0;
  /// [B]. Its first key, in place of 0.
  std::optional<NamedIndices> key_begins;
  /// [B]. Its keys are in k[key_rows[b]], in place of k[b].
  std::optional<NamedIndices> key_rows;
  /// [B, pages]. Or else its key j is k[block_table[b, j / P], j % P], where P = k.size(1) > 0.
  std::optional<NamedIndices> block_table;
  /// No valid sequence has more, appended keys included.
  std::int64_t most_queries = 0;
  std::int64_t most_keys = 0;
};

/// Turns the first R elements of each head, as `rotary_embedding` does. With `end` the end of a
/// sequence's keys before the call, new key i takes row `end + i` of the tables, and query i takes
/// row `end + i * query_step`.
struct AttentionRotary {
  Tensor cos;  ///< [positions, R / 2], in q's dtype or float32.
  Tensor sin;  ///< The same shape and dtype.
  RotaryPairing pairing;
  std::int64_t query_step;  ///< 0 or 1.

  /// How many rows of the tables a sequence takes, from `end` on.
  std::int64_t RowsFor(std::int64_t queries, std::int64_t new_keys) const {
    return std::max(new_keys, query_step == 0 && queries > 0 ? 1 : queries);
  }
};

/// Tokens to store at the end of each sequence's keys and values, before anything is attended to.
struct AppendedTokens {
  Tensor k;  ///< [B, new, Hk, D]
  Tensor v;  ///< [B, new, Hk, Dv]
  std::optional<AttentionRotary> rotary;
};

/// Keys and values of uint8. An element stands for its value in `format` times its head's scale.
struct Float8Cache {
  Float8 format;
  Tensor k_scale;  ///< float32: one, or one for each key head.
  Tensor v_scale;
};

/// out = softmax(scores) @ v, for each sequence and query head h, with key head h / (H / Hk).
///
/// A score is `scale * dot(q, k)`, then capped, then given its ALiBi bias and its mask. A query
/// sees the keys of its sequence that are in the window around its position. One that sees none, or
/// whose scores are all -inf, gives zeros. Slots outside a sequence's keys may hold NaN.
///
/// q and out share one of `ModelTypes`, and k and v share any of them, or are `float8`. Every
/// tensor may have any strides, and tensors that pack their sequences have stride 0 along the
/// batch. Any size but Hk may be 0.
struct AttentionProblem {
  Tensor q;    ///< [batch..., tokens, H, D], with any number of batch dimensions.
  Tensor k;    ///< [batch..., slots, Hk, D]; or [rows or pages, slots, Hk, D], as `layout` says.
  Tensor v;    ///< As k, with heads of size Dv.
  Tensor out;  ///< [batch..., tokens, H, Dv]
  /// float32 [B, tokens, H]: the logarithm of each softmax's denominator, -inf with no key.
  std::optional<Tensor> lse;
  /// [batch..., tokens, H, slots], only with a `layout` that has no tensors. Of uint8, which hides
  /// the keys where it is 0; or of q's dtype or float32, which is added.
  std::optional<Tensor> mask;
  /// float32 [B, H], for `AlibiBias`.
  std::optional<Tensor> alibi_slopes;
  std::optional<AppendedTokens> appended;
  std::optional<Float8Cache> float8;
  SequenceLayout layout;
  KeyWindow window;
  /// Whether query i is at position i. Otherwise the last query is at the position of the last key.
  bool aligns_first_query = false;
  float scale = 1;
  /// If positive, a score s becomes `softcap * tanh(s / softcap)`.
  float softcap = 0;

  bool empty() const {
    const bool appends = appended && appended->k.numel() + appended->v.numel() > 0;
    return out.numel() == 0 && (!lse || lse->numel() == 0) && !appends;
  }
};

AttentionProblem Check(const Arguments<FlashAttnVarlenFunc>& args);
AttentionProblem Check(const Arguments<FlashAttnWithKvcache>& args);
AttentionProblem Check(const Arguments<ScaledDotProductAttention>& args);
void CheckValues(const AttentionProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_H_
