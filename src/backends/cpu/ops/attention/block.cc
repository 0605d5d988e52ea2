#include "backends/cpu/ops/attention/block.h"

#include <algorithm>

#include "ops/attention/sequences.h"
#include "ops/cache_format.h"

namespace infini::ops::cpu::attention {

Heads::Heads(const Tensor& tensor, std::int64_t index, std::int64_t token, std::int64_t head)
    : data(tensor.data_as<char>()),
      step(tensor.stride(-1)),
      size(Extent(tensor, -1)),
      dtype(tensor.dtype()) {
  // An empty tensor may have a null pointer, which must not be moved.
  if (!data) return;
  const std::int64_t bytes = ElementBytes(tensor);
  token_stride = tensor.stride(-3) * bytes;
  head_stride = tensor.stride(-2) * bytes;
  data = At(token, head) + OffsetOf(tensor, index, tensor.ndim() - 3) * bytes;
}

KeyStore::KeyStore(const AttentionProblem& problem, const Sequence& sequence, std::int64_t head)
    : k(problem.k, problem.layout.block_table ? 0 : sequence.key_row, 0, head),
      v(problem.v, problem.layout.block_table ? 0 : sequence.key_row, 0, head),
      problem_(problem),
      sequence_(sequence.index) {
  if (problem.float8) k.float8 = v.float8 = problem.float8->format;
}

void KeyStore::Locate(std::int64_t first, std::int64_t count, char** keys, char** values) const {
  const auto list = [](char* row, std::int64_t stride, std::int64_t length, char** rows) {
    for (std::int64_t i = 0; i < length; ++i) rows[i] = row + i * stride;
  };
  if (!problem_.layout.block_table) {
    list(k.At(first, 0), k.token_stride, count, keys);
    list(v.At(first, 0), v.token_stride, count, values);
    return;
  }
  const NamedIndices& table = *problem_.layout.block_table;
  const std::int64_t page_size = Extent(problem_.k, 1);
  const std::int64_t k_page = k.data ? problem_.k.stride(0) * ElementBytes(problem_.k) : 0;
  const std::int64_t v_page = v.data ? problem_.v.stride(0) * ElementBytes(problem_.v) : 0;
  std::int64_t entry = first / page_size;
  std::int64_t slot = first % page_size;
  for (std::int64_t done = 0; done < count; ++entry, slot = 0) {
    const std::int64_t page = ReadPage(table, problem_.k, sequence_, entry);
    const std::int64_t length = std::min(count - done, page_size - slot);
    list(k.At(slot, 0) + page * k_page, k.token_stride, length, keys + done);
    list(v.At(slot, 0) + page * v_page, v.token_stride, length, values + done);
    done += length;
  }
}

Block::Block(const AttentionProblem& problem, const Sequence& sequence, const BlockShape& shape)
    : problem(problem),
      sequence(sequence),
      store(problem, sequence, shape.first_key_head),
      shape(shape),
      rows(shape.key_heads * shape.rows_per_head) {
  const std::int64_t group = Extent(problem.q, -2) / Extent(problem.k, -2);
  first_token = shape.first_row / group;
  position = sequence.first_position + first_token;
  first_head = shape.first_key_head * group;
  const std::int64_t token = sequence.first_query + first_token;
  q = {problem.q, sequence.index, token, first_head};
  out = {problem.out, sequence.index, token, first_head};
  if (problem.mask) mask = {*problem.mask, sequence.index, token, first_head};

  tokens[0] = 0;
  heads[0] = shape.first_row % group;
  for (std::int64_t row = 1; row < shape.rows_per_head; ++row) {
    const bool next_token = heads[row - 1] + 1 == group;
    tokens[row] = tokens[row - 1] + (next_token ? 1 : 0);
    heads[row] = next_token ? 0 : heads[row - 1] + 1;
  }
  for (std::int64_t row = shape.rows_per_head; row < rows; ++row) {
    tokens[row] = tokens[row - shape.rows_per_head];
    heads[row] = heads[row - shape.rows_per_head] + group;
  }
}

KeyRange Block::Keys() const {
  return VisibleKeys(problem.window, sequence.keys, position, position + tokens[rows - 1]);
}

float Block::QueryScale(std::int64_t row) const {
  if (!problem.float8) return problem.scale;
  return problem.scale *
         ScaleOfHead(problem.float8->k_scale, shape.first_key_head + row / shape.rows_per_head);
}

float Block::ValueScale(std::int64_t row) const {
  if (!problem.float8) return 1;
  return ScaleOfHead(problem.float8->v_scale, shape.first_key_head + row / shape.rows_per_head);
}

float Block::Slope(std::int64_t row) const {
  if (!problem.alibi_slopes) return 0;
  const Tensor& slopes = *problem.alibi_slopes;
  return slopes.data_as<float>()[sequence.index * slopes.stride(0) +
                                 (first_head + heads[row]) * slopes.stride(1)];
}

void Block::WriteLse(std::int64_t row, float value) const {
  if (!problem.lse) return;
  const Tensor& lse = *problem.lse;
  const std::int64_t token = sequence.first_query + first_token + tokens[row];
  lse.data_as<float>()[sequence.index * lse.stride(0) + token * lse.stride(1) +
                       (first_head + heads[row]) * lse.stride(2)] = value;
}

}  // namespace infini::ops::cpu::attention
