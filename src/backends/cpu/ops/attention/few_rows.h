#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_H_

// Online softmax for a block with too few rows to fill the lanes, as in decoding.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/attention/few_rows_products.h"
#include "backends/cpu/ops/attention/new_tokens.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

class FewRows {
 public:
  // From here on, a lane for each row is faster.
  static constexpr std::int64_t kRowLimit = 16;

  static std::int64_t WorkspaceFloats(std::int64_t key_size, std::int64_t value_size) {
    return kRowLimit * (kTileKeys + Padded(key_size)) +
           kTileKeys * Padded(std::max(key_size, value_size));
  }

  FewRows(const Block& block, const Partial& result, float* workspace)
      : block_(block),
        result_(result),
        query_pitch_(Padded(block.q.size)),
        scores_(workspace),
        queries_(scores_ + kRowLimit * kTileKeys),
        staged_(queries_ + kRowLimit * query_pitch_) {}

  void Attend(KeyRange keys) {
    ReadQueries(block_, 0, block_.rows, queries_);
    std::fill_n(result_.maxima, Padded(block_.rows), kNoMaximum);
    std::fill(result_.sums, result_.Row(block_.rows), 0.0F);
    if (keys.begin == keys.end) return;
    Tile tiles[2];
    Tile* tile = &tiles[0];
    Tile* next = &tiles[1];
    Locate(keys, *tile);
    for (; keys.end - keys.begin > kTileKeys; std::swap(tile, next)) {
      keys.begin += kTileKeys;
      Locate(keys, *next);
      AttendTile(*tile, next->keys);
    }
    AttendTile(*tile, tile->values);
  }

 private:
  struct Tile {
    std::int64_t first;
    std::int64_t count;
    /// The last of each repeats to the end.
    char* keys[kTileKeys];
    char* values[kTileKeys];
  };

  void Locate(KeyRange keys, Tile& tile) const {
    tile.first = keys.begin;
    tile.count = std::min(kTileKeys, keys.end - keys.begin);
    block_.store.Locate(tile.first, tile.count, tile.keys, tile.values);
    std::fill(tile.keys + tile.count, std::end(tile.keys), tile.keys[tile.count - 1]);
    std::fill(tile.values + tile.count, std::end(tile.values), tile.values[tile.count - 1]);
  }

  /// Rows that are not whole vectors in memory become rows of floats that are. Returns the dtype.
  DataType Stage(const Heads& like, RowList& list) {
    if (like.step == 1 && like.size % kWidth == 0) return like.dtype;
    list.size = Padded(like.size);
    const std::int64_t count = RoundUp(list.count, kStepKeys);
    ReadRows(like, list.rows, count, staged_, list.size);
    for (std::int64_t i = 0; i < count; ++i) {
      staged_rows_[i] = reinterpret_cast<char*>(staged_ + i * list.size);
    }
    list.rows = staged_rows_;
    return DataType::kFloat32;
  }

  void AttendTile(const Tile& tile, char* const* next_keys) {
    const std::int64_t rows = block_.rows;
    RowList keys{tile.keys, tile.values, tile.count, block_.store.k.size};
    const DataType key_dtype = Stage(block_.store.k, keys);
    for (std::int64_t row = 0; row < rows; row += kStepRows) {
      ProductsFor(key_dtype, rows - row)
          .keys(keys, queries_ + row * query_pitch_, query_pitch_, scores_ + row * kTileKeys);
    }
    const PositionRule rule(block_, tile.first);
    for (std::int64_t row = 0; row < rows; ++row) {
      Adjust(tile, rule, row);
      Weigh(row, RoundUp(tile.count, kBundleWidth));
    }
    RowList values{tile.values, next_keys, tile.count, block_.store.v.size};
    const DataType value_dtype = Stage(block_.store.v, values);
    for (std::int64_t row = 0; row < rows; row += kStepRows) {
      ProductsFor(value_dtype, rows - row)
          .values(values, scores_ + row * kTileKeys, result_.pitch, result_.Row(row));
    }
  }

  void Adjust(const Tile& tile, const PositionRule& rule, std::int64_t row) const {
    float* const scores = scores_ + row * kTileKeys;
    if (block_.problem.softcap > 0) {
      std::fill(scores + tile.count, scores + kTileKeys, 0.0F);
      ApplySoftcap(scores, DivideRoundingUp(tile.count, kWidth), kWidth, block_.problem.softcap);
    }
    std::fill(scores + tile.count, scores + kTileKeys, kHidden);
    if (block_.problem.mask) {
      float mask[kTileKeys];
      ReadMask(block_, row, tile.first, tile.count, mask);
      for (std::int64_t i = 0; i < tile.count; i += kWidth) {
        Store(scores + i, Masked(Load(scores + i), Load(mask + i)));
      }
    }
    const std::int64_t token = block_.tokens[row];
    if (!rule.Touches(-token, tile.count - 1 - token)) return;
    const Floats slope = Splat(block_.Slope(row));
    Floats offset;
    for (int lane = 0; lane < kWidth; ++lane) offset[lane] = static_cast<float>(lane - token);
    for (std::int64_t i = 0; i < tile.count; i += kWidth, offset += float{kWidth}) {
      Store(scores + i, rule(Load(scores + i), offset, slope));
    }
  }

  /// Turns a row's scores into weights, and brings what it has so far to their maximum.
  void Weigh(std::int64_t row, std::int64_t count) const {
    float* const scores = scores_ + row * kTileKeys;
    const float earlier = result_.maxima[row];
    Floats maxima = Splat(earlier);
    for (std::int64_t i = 0; i < count; i += kWidth) maxima = Max(maxima, Load(scores + i));
    const float maximum = result_.maxima[row] = MaxOfLanes(maxima);
    if (maximum > earlier && result_.sums[row] != 0) {
      const Floats shrink = Weights(Splat(earlier - maximum));
      result_.sums[row] *= shrink[0];
      for (float* at = result_.Row(row); at < result_.Row(row + 1); at += kWidth) {
        Store(at, Load(at) * shrink);
      }
    }
    Floats sums{};
    for (std::int64_t i = 0; i < count; i += kBundleWidth) {
      const Scores weights = Weights(LoadScores(scores + i) - maximum);
      StoreScores(scores + i, weights);
      sums += SumOf(weights);
    }
    result_.sums[row] += SumOfLanes(sums);
  }

  const Block& block_;
  const Partial result_;
  const std::int64_t query_pitch_;
  float* const scores_;
  float* const queries_;
  float* const staged_;
  char* staged_rows_[kTileKeys];
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_H_
