#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_NEW_TOKENS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_NEW_TOKENS_H_

// The tokens that a call brings: queries to read, and keys and values to store, with their rotary.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/ops/attention/rows.h"
#include "ops/cache_format.h"
#include "ops/rotary_math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

/// Up to a vector of a table's entries for one position.
inline Floats ReadAngles(const Tensor& table, std::int64_t position, std::int64_t first_pair) {
  return VisitType(ModelTypes{}, table.dtype(), [&]<class T>(T) {
    const std::int64_t step = table.stride(1);
    const std::int64_t count = Extent(table, 1) - first_pair;
    const T* const from = table.data_as<T>() + position * table.stride(0) + first_pair * step;
    return step == 1 ? Load(from, count) : Gather(from, count, step);
  });
}

inline void Rotate(const AttentionRotary& rotary, std::int64_t position, float* head) {
  const std::int64_t pairs = Extent(rotary.cos, 1);
  const bool adjacent = rotary.pairing == RotaryPairing::kHalves;
  for (std::int64_t pair = 0; pair < pairs; pair += kWidth) {
    const std::int64_t count = pairs - pair;
    const auto places = PlacesOfPair(rotary.pairing, pair, pairs);
    const auto read = [&](std::int64_t at) {
      return adjacent ? Load(head + at, count) : Gather(head + at, count, 2);
    };
    const auto write = [&](std::int64_t at, Floats values) {
      adjacent ? Store(head + at, values, count) : Scatter(head + at, values, count, 2);
    };
    const auto turned = RotatePair<VectorMath>(read(places.x), read(places.y),
                                               ReadAngles(rotary.cos, position, pair),
                                               ReadAngles(rotary.sin, position, pair));
    write(places.x, turned.x);
    write(places.y, turned.y);
  }
}

/// Some of a block's queries, turned and scaled, as padded rows. Past its last row they are zero.
inline void ReadQueries(const Block& block, std::int64_t first_row, std::int64_t count, float* to) {
  const std::int64_t pitch = Padded(block.q.size);
  const std::int64_t present = std::min(count, block.rows - first_row);
  char* rows[kBlockRows] = {};
  for (std::int64_t i = 0; i < present; ++i) rows[i] = block.Row(block.q, first_row + i);
  ReadRows(block.q, rows, present, to, pitch);

  if (const auto& appended = block.problem.appended; appended && appended->rotary) {
    const std::int64_t start = block.sequence.keys.end - Extent(appended->k, 1);
    for (std::int64_t i = 0; i < present; ++i) {
      const std::int64_t token = block.first_token + block.tokens[first_row + i];
      Rotate(*appended->rotary, start + token * appended->rotary->query_step, to + i * pitch);
    }
  }
  for (std::int64_t row = 0; row < present; ++row, to += pitch) {
    const float scale = block.QueryScale(first_row + row);
    for (std::int64_t i = 0; i < pitch; i += kWidth) Store(to + i, Load(to + i) * scale);
  }
  std::fill_n(to, (count - present) * pitch, 0.0F);
}

/// Stores a key or a value, after turning it if there is a `rotary`.
inline void StoreToken(const Heads& source, char* from, const Heads& cache, char* to, float scale,
                       const std::optional<AttentionRotary>& rotary, std::int64_t position,
                       float* workspace) {
  if (source.size == 0) return;
  if (!rotary && source.dtype == cache.dtype) {
    return CopyStrided(cache.dtype, cache.size, from, source.step, to, cache.step);
  }
  ReadRows(source, &from, 1, workspace, 0);
  if (rotary) Rotate(*rotary, position, workspace);
  auto* const rounded = reinterpret_cast<char*>(workspace + Padded(cache.size));
  RoundToElements(ElementOf(cache), workspace, cache.size, scale, rounded);
  CopyStrided(cache.dtype, cache.size, rounded, 1, to, cache.step);
}

inline void Append(const AttentionProblem& problem, const Sequence& sequence, std::int64_t head,
                   float* workspace) {
  if (!problem.appended) return;
  const AppendedTokens& appended = *problem.appended;
  const KeyStore store(problem, sequence, head);
  const Heads k(appended.k, sequence.index, 0, head);
  const Heads v(appended.v, sequence.index, 0, head);
  const float k_scale = problem.float8 ? ScaleOfHead(problem.float8->k_scale, head) : 1;
  const float v_scale = problem.float8 ? ScaleOfHead(problem.float8->v_scale, head) : 1;
  const std::int64_t count = Extent(appended.k, 1);
  for (std::int64_t token = 0; token < count; ++token) {
    const std::int64_t position = sequence.keys.end - count + token;
    char* key = nullptr;
    char* value = nullptr;
    store.Locate(position, 1, &key, &value);
    StoreToken(v, v.At(token, 0), store.v, value, v_scale, std::nullopt, position, workspace);
    StoreToken(k, k.At(token, 0), store.k, key, k_scale, appended.rotary, position, workspace);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_NEW_TOKENS_H_
