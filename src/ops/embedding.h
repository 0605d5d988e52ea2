#ifndef INFINI_OPS_OPS_EMBEDDING_H_
#define INFINI_OPS_OPS_EMBEDDING_H_

#include <optional>

#include "infini/ops/operators/embedding.h"
#include "ops/host_values.h"

namespace infini::ops {

class OpaqueMatrix;

/// `out[..., :] = weight[indices[..., 0], :]`. The leading dimensions of `indices` and `out` are
/// equal and merged (see `MergeDimensions`); there may be none.
struct EmbeddingProblem {
  /// `[..., 1]`, of one of `IndexTypes`.
  Tensor indices;
  /// `[V, D]`, of any dtype; a float if there is a `max_norm`.
  Tensor weight;
  /// `[..., D]`
  Tensor out;
  /// If given, each distinct row that is chosen and whose norm n is greater is first scaled, in
  /// `weight`, by `max_norm / (n + kNormEpsilon)`.
  std::optional<double> max_norm;
  /// The p of that norm: above 0, and perhaps infinite.
  double norm_type;
  /// If set, the rows of `weight` are the columns of this, and `out` may be any float.
  const OpaqueMatrix* opaque_weight = nullptr;

  static constexpr double kNormEpsilon = 1e-7;

  bool empty() const { return out.numel() == 0; }
};

EmbeddingProblem Check(const Arguments<Embedding>& args);
HostIndices IndicesOf(const EmbeddingProblem& problem);
void CheckValues(const EmbeddingProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_EMBEDDING_H_
