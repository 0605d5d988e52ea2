#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_BLOCK_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_BLOCK_H_

// The unit of work: a block of query rows, which read each key once between them.

#include <cstdint>
#include <optional>

#include "core/layout.h"
#include "ops/attention.h"

namespace infini::ops::cpu::attention {

// Enough rows that copying a tile of keys is a few percent of the work on it.
inline constexpr std::int64_t kBlockRows = 192;
// From this many rows for each key head, giving each row a lane is faster.
inline constexpr std::int64_t kManyRows = 16;

/// The [tokens, heads, elements] of one sequence. `step` counts elements, and the strides bytes.
struct Heads {
  Heads() = default;
  /// Entry `index` of the batch of `tensor`, from this token and head on.
  Heads(const Tensor& tensor, std::int64_t index, std::int64_t token, std::int64_t head);

  char* At(std::int64_t token, std::int64_t head) const {
    return data + token * token_stride + head * head_stride;
  }

  char* data = nullptr;
  std::int64_t token_stride = 0;
  std::int64_t head_stride = 0;
  std::int64_t step = 0;
  std::int64_t size = 0;
  DataType dtype = DataType::kFloat32;
  std::optional<Float8> float8;
};

/// Finds the keys and values of one head of one sequence, in pages or not.
class KeyStore {
 public:
  KeyStore(const AttentionProblem& problem, const Sequence& sequence, std::int64_t head);

  /// Writes the addresses of `count` keys and values, from key `first` on.
  void Locate(std::int64_t first, std::int64_t count, char** keys, char** values) const;

  Heads k;
  Heads v;

 private:
  const AttentionProblem& problem_;
  std::int64_t sequence_;
};

/// The rows of one key head go through its group of query heads, token by token. A block has some
/// of them; or, if they are not many, all those of several key heads, whose keys tend to be
/// neighbours in memory.
struct BlockShape {
  std::int64_t first_key_head;
  std::int64_t key_heads;
  std::int64_t first_row;
  std::int64_t rows_per_head;
};

struct Block {
  Block(const AttentionProblem& problem, const Sequence& sequence, const BlockShape& shape);

  char* Row(const Heads& of, std::int64_t row) const { return of.At(tokens[row], heads[row]); }
  /// Those that some row sees.
  KeyRange Keys() const;
  /// What a row's query and its result are multiplied by, with the scales of an fp8 cache.
  float QueryScale(std::int64_t row) const;
  float ValueScale(std::int64_t row) const;
  float Slope(std::int64_t row) const;
  void WriteLse(std::int64_t row, float value) const;

  const AttentionProblem& problem;
  const Sequence& sequence;
  const KeyStore store;
  const BlockShape shape;
  const std::int64_t rows;
  /// The first row's token in the sequence and its position, and the first group's first head.
  std::int64_t first_token;
  std::int64_t position;
  std::int64_t first_head;
  Heads q;
  Heads out;
  Heads mask;
  /// Of each row, counted from `first_token` and `first_head`.
  std::int64_t tokens[kBlockRows];
  std::int64_t heads[kBlockRows];
};

/// A length in floats that is whole cache lines, and so whole vectors.
constexpr std::int64_t Padded(std::int64_t floats) { return RoundUp(floats, 16); }

/// The softmax of a block's rows over some keys, not yet divided: with `weight` the exponential of
/// a score less the row's `maxima`, `sums` has the weights' sum, and a row that of weight · value.
struct Partial {
  static std::int64_t FloatsFor(std::int64_t rows, std::int64_t value_size) {
    return Padded(rows) * (2 + Padded(value_size));
  }

  /// Number `index` of those that `memory` holds for this block.
  Partial(float* memory, const Block& block, std::int64_t index)
      : maxima(memory + index * FloatsFor(block.rows, block.out.size)),
        sums(maxima + Padded(block.rows)),
        values(sums + Padded(block.rows)),
        pitch(Padded(block.out.size)) {}

  float* Row(std::int64_t row) const { return values + row * pitch; }

  float* maxima;
  float* sums;
  float* values;
  std::int64_t pitch;
};

}  // namespace infini::ops::cpu::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_BLOCK_H_
