#ifndef INFINI_OPS_OPS_PACKING_H_
#define INFINI_OPS_OPS_PACKING_H_

// What a `PackedWeight` is made from, once all but its values is checked.

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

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
  Tensor codes;                       // [N, K]
  Tensor scales;                      // [N, G]
  std::optional<Tensor> zeros;        // [N, G], of any number.
  std::optional<Tensor> group_index;  // [K]. Without it, G divides K.
  int bits;
};

struct Float8Source {
  Tensor codes;   // [N, K]
  Tensor scales;  // [N / block_rows, K / block_columns], rounded up.
  std::int64_t block_rows;
  std::int64_t block_columns;
};

struct PackProblem {
  std::variant<FloatSource, SourceToQuantise, GgufSource, GroupsSource, Float8Source> source;
  Tensor::Shape shape;  // [K, N]
  /// That of all the source's tensors, and so of the pack.
  Device device;
  /// Empty for a `FloatSource`.
  std::string_view format = {};
  Activations activations = Activations::kFloat;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_PACKING_H_
