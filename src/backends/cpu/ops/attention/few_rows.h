#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_H_

// Online softmax for a block with too few rows to fill the lanes, as in decoding.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backends/cpu/ops/attention/few_rows_products.h"
#include "backends/cpu/ops/attention/new_tokens.h"
#include "backends/cpu/ops/attention/non_finite.h"
#include "backends/cpu/ops/attention/online_softmax.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

class FewRows {
 public:
  static std::int64_t WorkspaceFloats(std::int64_t key_size, std::int64_t value_size) {
    return kBlockRows * (kTileKeys + Padded(key_size)) +
           2 * Partial::FloatsFor(kBlockRows, value_size) +
           kRunKeys * Padded(std::max(key_size, value_size));
  }

  FewRows(const Block& block, const Partial& result, float* workspace, NonFiniteValues non_finite)
      : block_(block),
        result_(result),
        non_finite_(non_finite),
        query_pitch_(Padded(block.q.size)),
        scores_(workspace),
        queries_(scores_ + block.rows * kTileKeys),
        staged_(queries_ + block.rows * query_pitch_),
        tile_(staged_ + kRunKeys * std::max(query_pitch_, result.pitch), block, 0),
        next_(tile_.maxima, block, 1) {}

  void Attend(KeyRange keys) {
    const KeyCuts cuts(block_.sequence);
    ReadQueries(block_, 0, block_.rows, queries_);
    Clear(tile_);
    for (std::int64_t split = 0, splits = cuts.SplitsIn(keys); split < splits; ++split) {
      const Partial& running = split == 0 ? result_ : next_;
      Clear(running);
      for (KeyRange rest = cuts.Split(keys, split); rest.begin < rest.end;) {
        const KeyRange tile = cuts.FirstTile(rest);
        AttendTile({tile.begin, keys.end}, tile.end - tile.begin, running);
        rest.begin = tile.end;
      }
      if (split > 0) Merge(block_, result_, next_);
    }
  }

 private:
  static constexpr float kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

  float* ScoresOf(std::int64_t row) const { return scores_ + row * kTileKeys; }

  void Clear(const Partial& partial) const {
    std::fill_n(partial.maxima, Padded(block_.rows), kNoMaximum);
    std::fill(partial.sums, partial.Row(block_.rows), 0.0F);
  }

  /// Adds the first `count` of `keys` to `running`.
  void AttendTile(KeyRange keys, std::int64_t count, const Partial& running) {
    char* const* const values = Locate(keys, count);
    ForEachRun(block_.store.k, rows_, count, KeyProducts,
               [&](auto multiply, const RowList& run, auto row, auto key) {
                 multiply(run, queries_ + row * query_pitch_, query_pitch_, ScoresOf(row) + key);
               });
    const PositionRule rule(block_, keys.begin);
    for (std::int64_t row = 0; row < block_.rows; ++row) Adjust(row, rule, keys.begin, count);
    for (std::int64_t row = 0; row < block_.rows; ++row) {
      Weigh(row, RoundUp(count, kBundleWidth), running.maxima[row]);
    }
    ForEachRun(block_.store.v, values, count, ValueProducts,
               [&](auto multiply, const RowList& run, auto row, auto key) {
                 multiply(run, ScoresOf(row) + key, tile_.pitch, tile_.Row(row));
               });
    MoveTileInto(running);
  }

  /// Lists, in whole runs, the first `count` keys, their values, and the next run of keys. Returns
  /// where the values start.
  char* const* Locate(KeyRange keys, std::int64_t count) {
    const std::int64_t padded = RoundUp(count, kRunKeys);
    const std::int64_t ahead = std::min(kRunKeys, keys.end - keys.begin - count);
    char** const values = rows_ + padded;
    char** const next = values + padded;
    block_.store.Locate(keys.begin, count, rows_, values);
    std::fill(rows_ + count, values, rows_[count - 1]);
    std::fill(values + count, next + kRunKeys, values[count - 1]);
    if (ahead > 0) block_.store.Locate(keys.begin + count, ahead, next, next + kRunKeys);
    return values;
  }

  /// Calls `multiply(product, run, first row, first key)` for each run, head and step of rows.
  template <class Multiply>
  void ForEachRun(const Heads& like, char* const* rows, std::int64_t count,
                  RowProducts (*products_for)(CacheElement), const Multiply& multiply) {
    const bool zeroes = &like == &block_.store.v && non_finite_ == NonFiniteValues::kAsZeros;
    const bool in_place = !zeroes && like.step == 1 && like.size % kWidth == 0;
    const RowProducts products = products_for(in_place ? ElementOf(like) : CacheElement{});
    const std::int64_t step = std::ssize(products);
    const std::int64_t heads = block_.shape.key_heads;
    const std::int64_t group = block_.shape.rows_per_head;
    for (std::int64_t key = 0; key < count; key += kRunKeys, rows += kRunKeys) {
      for (std::int64_t head = 0; head < heads; ++head) {
        // Prefetches a whole run ahead: one head ahead is too late for small heads.
        const std::int64_t offset = head * like.head_stride;
        RowList run{rows,     offset, rows + kRunKeys, offset, std::min(kRunKeys, count - key),
                    like.size};
        if (!in_place) Stage(like, run);
        if (zeroes) ZeroNonFinite(staged_, kRunKeys * run.size);
        for (std::int64_t row = 0; row < group; row += step) {
          multiply(products[std::min(step, group - row) - 1], run, head * group + row, key);
        }
      }
    }
  }

  /// Rows that are not whole vectors in memory become rows of floats that are.
  void Stage(const Heads& like, RowList& run) {
    run.size = Padded(like.size);
    for (std::int64_t i = 0; i < kRunKeys; ++i) staged_rows_[i] = run.rows[i] + run.offset;
    ReadRows(like, staged_rows_, kRunKeys, staged_, run.size);
    for (std::int64_t i = 0; i < kRunKeys; ++i) {
      staged_rows_[i] = reinterpret_cast<char*>(staged_ + i * run.size);
    }
    run.rows = staged_rows_;
    run.offset = 0;
  }

  /// Caps, masks and biases a row's scores, and hides the places after them.
  void Adjust(std::int64_t row, const PositionRule& rule, std::int64_t first_key,
              std::int64_t count) const {
    float* const scores = ScoresOf(row);
    if (block_.problem.softcap > 0) {
      ApplySoftcap(scores, DivideRoundingUp(count, kWidth), kWidth, block_.problem.softcap);
    }
    const Floats lanes = Load(kLaneNumbers);
    for (std::int64_t i = count / kWidth * kWidth; i < kTileKeys; i += kWidth) {
      Store(scores + i, lanes < static_cast<float>(count - i) ? Load(scores + i) : Splat(kHidden));
    }
    if (block_.problem.mask) {
      float mask[kTileKeys];
      ReadMask(block_, row, first_key, count, mask);
      for (std::int64_t i = 0; i < count; i += kWidth) {
        Store(scores + i, Masked(Load(scores + i), Load(mask + i)));
      }
    }
    const std::int64_t token = block_.tokens[row];
    if (!rule.Touches(-token, count - 1 - token)) return;
    const Floats slope = Splat(block_.Slope(row));
    Floats offset = lanes - static_cast<float>(token);
    for (std::int64_t i = 0; i < count; i += kWidth, offset += float{kWidth}) {
      Store(scores + i, rule(Load(scores + i), offset, slope));
    }
  }

  /// Turns a row's scores into weights, relative to their maximum or an `earlier` one.
  void Weigh(std::int64_t row, std::int64_t count, float earlier) const {
    float* const scores = ScoresOf(row);
    Floats maxima = Splat(earlier);
    for (std::int64_t i = 0; i < count; i += kWidth) maxima = Max(maxima, Load(scores + i));
    const float maximum = tile_.maxima[row] = MaxOfLanes(maxima);
    for (std::int64_t i = 0; i < count; i += kBundleWidth) {
      StoreScores(scores + i, Weights(LoadScores(scores + i) - maximum));
    }
    using Chains = VectorOf<float, kBundleVectors * sizeof(float)>::Type;
    Chains chains{};
    for (std::int64_t i = 0; i < count; i += kBundleVectors) {
      Chains weights;
      std::memcpy(&weights, scores + i, sizeof(weights));
      chains += weights;
    }
    tile_.sums[row] = SumOfChains(chains);
  }

  /// Leaves zeros in the tile's rows.
  void MoveTileInto(const Partial& running) const {
    for (std::int64_t first = 0; first < block_.rows; first += kWidth) {
      const Floats shrink = AddTile(running.maxima + first, running.sums + first,
                                    Load(tile_.maxima + first), Load(tile_.sums + first));
      for (std::int64_t lane = 0; lane < std::min(kWidth, block_.rows - first); ++lane) {
        float* const row = running.Row(first + lane);
        float* const more = tile_.Row(first + lane);
        for (std::int64_t i = 0, pitch = tile_.pitch; i < pitch; i += kWidth) {
          Store(row + i, Fma(Load(row + i), Splat(shrink[lane]), Load(more + i)));
          Store(more + i, Floats{});
        }
      }
    }
  }

  const Block& block_;
  const Partial result_;
  const NonFiniteValues non_finite_;
  const std::int64_t query_pitch_;
  float* const scores_;
  float* const queries_;
  float* const staged_;
  /// Over one tile; and over a split that is to be merged into the result.
  const Partial tile_;
  const Partial next_;
  char* rows_[2 * (kTileKeys + kRunKeys)];
  char* staged_rows_[kRunKeys];
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_H_
