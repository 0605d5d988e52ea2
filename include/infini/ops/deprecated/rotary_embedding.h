#ifndef INFINI_OPS_DEPRECATED_ROTARY_EMBEDDING_H_
#define INFINI_OPS_DEPRECATED_ROTARY_EMBEDDING_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API RotaryEmbeddingInfinilm;

template <>
struct Arguments<RotaryEmbeddingInfinilm> {
  Tensor input;
  Tensor pos_ids;
  Tensor sin_table;
  Tensor cos_table;
  bool is_neox = false;
  Tensor out;

  static constexpr const char* kName = "rotary_embedding_infinilm";
  static constexpr const char* kDoc = R"(Deprecated: use rotary_embedding.

input and out are [S, H, D] or [B, S, H, D], pos_ids is [S] or [B, S], and the tables are
[positions, D / 2]. is_neox means the opposite of what it does there: if true, the pairs are
(2 * i, 2 * i + 1). out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("pos_ids", &Arguments::pos_ids),
      Input("sin_table", &Arguments::sin_table),
      Input("cos_table", &Arguments::cos_table),
      Attribute("is_neox", &Arguments::is_neox),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::pos_ids, &Arguments::sin_table,
                         &Arguments::cos_table, &Arguments::is_neox, &Arguments::out>>;
};

class RotaryEmbeddingInfinilm : public Operator<RotaryEmbeddingInfinilm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_ROTARY_EMBEDDING_H_
