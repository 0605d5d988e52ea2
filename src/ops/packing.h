#ifndef INFINI_OPS_OPS_PACKING_H_
#define INFINI_OPS_OPS_PACKING_H_

// What a `PackedWeight` is made from, once it is checked.

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "infini/ops/packed_weight.h"
#include "ops/gguf_formats.h"

namespace infini::ops {

struct FloatSource {
  Tensor b;  // [K, N]
};

struct SourceToQuantise {
  Tensor weight;  // [N, K], in whole blocks.
  GgufType type;
};

struct GgufSource {
  Tensor bytes;  // [N, bytes], in whole blocks.
  GgufType type;
};

struct GroupsSource {
  Tensor codes;                        // [N, K]. The packer refuses those that are too large.
  Tensor scales;                       // [N, G]
  std::optional<Tensor> zeros;         // [N, G], of any number.
  std::vector<std::int64_t> group_of;  // [K]
  int bits;
};

struct Float8Source {
  Tensor codes;                        // [N, K]
  Tensor scales;                       // [N / block_rows, G], rounded up.
  std::vector<std::int64_t> group_of;  // [K]
  std::int64_t block_rows;
};

struct PackProblem {
  std::variant<FloatSource, SourceToQuantise, GgufSource, GroupsSource, Float8Source> source;
  Tensor::Shape shape;  // [K, N]
  Activations activations = Activations::kFloat;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_PACKING_H_
