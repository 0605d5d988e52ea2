#ifndef INFINI_OPS_OPERATORS_ROTARY_EMBEDDING_H_
#define INFINI_OPS_OPERATORS_ROTARY_EMBEDDING_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API RotaryEmbedding;

template <>
struct Arguments<RotaryEmbedding> {
  Tensor positions;
  Tensor query;
  std::optional<Tensor> key;
  Tensor cos_sin_cache;
  std::int64_t head_size = 0;
  bool is_neox = false;
  std::optional<std::int64_t> rope_dim_offset;
  std::optional<bool> inverse;

  static constexpr const char* kName = "rotary_embedding";
  static constexpr const char* kDoc = R"(Rotates query and key by their positions, in place.

positions is [T] or [B, S]. query and key have those dimensions, then [H * head_size] or
[H, head_size]. A row of cos_sin_cache, which is [max_position, R], holds R / 2 cosines and then
R / 2 sines. In each head, the R elements from rope_dim_offset on form pairs: (i, R / 2 + i) if
is_neox, else (2 * i, 2 * i + 1). A pair (x, y) becomes (x * cos - y * sin, y * cos + x * sin).
inverse negates the sines.)";

  static constexpr std::tuple kFields{
      Input("positions", &Arguments::positions),
      InOut("query", &Arguments::query),
      InOut("key", &Arguments::key),
      Input("cos_sin_cache", &Arguments::cos_sin_cache),
      Attribute("head_size", &Arguments::head_size),
      Attribute("is_neox", &Arguments::is_neox),
      Attribute("rope_dim_offset", &Arguments::rope_dim_offset),
      Attribute("inverse", &Arguments::inverse),
  };

  using Signatures =
      TypeList<Signature<&Arguments::positions, &Arguments::query, &Arguments::key,
                         &Arguments::cos_sin_cache, &Arguments::head_size, &Arguments::is_neox,
                         &Arguments::rope_dim_offset, &Arguments::inverse>,
               Signature<&Arguments::positions, &Arguments::query, &Arguments::key,
                         &Arguments::cos_sin_cache, &Arguments::head_size, &Arguments::is_neox,
                         &Arguments::rope_dim_offset>,
               Signature<&Arguments::positions, &Arguments::query, &Arguments::key,
                         &Arguments::cos_sin_cache, &Arguments::head_size, &Arguments::is_neox>>;
};

class RotaryEmbedding : public Operator<RotaryEmbedding> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_ROTARY_EMBEDDING_H_
