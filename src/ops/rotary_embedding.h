#ifndef INFINI_OPS_OPS_ROTARY_EMBEDDING_H_
#define INFINI_OPS_OPS_ROTARY_EMBEDDING_H_

#include <optional>
#include <utility>

#include "infini/ops/operators/rotary_embedding.h"
#include "ops/host_values.h"
#include "ops/rotary_math.h"

namespace infini::ops {

/// `query` and `key` are views of only the R elements of each head that turn, and R is even. They
/// share a float dtype, in whose compute type the work is done.
struct RotaryProblem {
  /// `[B, S]`, of one of `IndexTypes`.
  Tensor positions;
  /// `[B, S, H, R]`
  Tensor query;
  /// `[B, S, Hk, R]`, with no heads if the call has no key.
  Tensor key;
  /// `[max_position, R / 2]` each, of one float dtype.
  Tensor cos;
  Tensor sin;
  RotaryPairing pairing;
  /// Whether the sines are negated.
  bool inverse = false;
  /// If given, it is copied to `query` first.
  std::optional<Tensor> source = std::nullopt;
  /// What an error calls the positions, and what they count.
  std::pair<const char*, const char*> names = {"positions", "rows of cos_sin_cache"};

  bool empty() const { return query.numel() == 0 && key.numel() == 0; }
};

RotaryProblem Check(const Arguments<RotaryEmbedding>& args);
/// The `key` of a call that has none.
Tensor WithoutHeads(const Tensor& query);
HostIndices IndicesOf(const RotaryProblem& problem);
void CheckValues(const RotaryProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ROTARY_EMBEDDING_H_
