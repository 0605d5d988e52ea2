#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_BLOCK_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_BLOCK_H_

// The unit of work: query rows that share a key head, and so read each key once between them.

#include <cstdint>

#include "backends/cpu/ops/attention/sequences.h"
#include "core/layout.h"

namespace infini::ops::cpu::attention {

// Enough rows that copying a tile of keys is a few percent of the work on it.
inline constexpr std::int64_t kBlockRows = 192;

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

/// The rows of a sequence and key head go through the group's query heads, token by token.
struct Block {
  Block(const AttentionProblem& problem, const Sequence& sequence, std::int64_t key_head,
        std::int64_t first_row, std::int64_t rows);

  char* Row(const Heads& of, std::int64_t row) const { return of.At(tokens[row], heads[row]); }
  float Slope(std::int64_t row) const;
  void WriteLse(std::int64_t row, float value) const;

  const AttentionProblem& problem;
  const Sequence& sequence;
  const KeyStore store;
  const std::int64_t rows;
  /// The first row's token in the sequence and its position, and the group's first head.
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

}  // namespace infini::ops::cpu::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_BLOCK_H_
