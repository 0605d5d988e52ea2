#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_MANY_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_MANY_ROWS_H_

// Online softmax with a query row in each lane, as in prefill: no step crosses lanes.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/attention/new_tokens.h"
#include "backends/cpu/ops/attention/non_finite.h"
#include "backends/cpu/ops/attention/online_softmax.h"
#include "backends/cpu/ops/attention/panel_product.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

class ManyRows {
 public:
  static std::int64_t WorkspaceFloats(std::int64_t key_size, std::int64_t value_size) {
    return kTileKeys * (kPanelRows + TilePitch(key_size) + TilePitch(value_size)) +
           kBlockRows * (Padded(key_size) + 2 * Padded(value_size) + 2);
  }

  ManyRows(const Block& block, const Partial& result, float* workspace, NonFiniteValues non_finite)
      : block_(block),
        result_(result),
        non_finite_(non_finite),
        key_size_(block.store.k.size),
        value_size_(block.store.v.size),
        scores_(workspace),
        keys_(scores_ + kTileKeys * kPanelRows),
        values_(keys_ + kTileKeys * TilePitch(key_size_)),
        queries_(values_ + kTileKeys * TilePitch(value_size_)),
        total_{result.maxima, result.sums, queries_ + kBlockRows * Padded(key_size_)},
        next_(Running::After(total_, result.pitch)) {}

  void Attend(KeyRange keys) {
    const KeyCuts cuts(block_.sequence);
    TransposeQueries();
    for (std::int64_t split = 0, splits = cuts.SplitsIn(keys); split < splits; ++split) {
      running_ = split == 0 ? total_ : next_;
      Clear(running_);
      for (KeyRange rest = cuts.Split(keys, split); rest.begin < rest.end;) {
        const KeyRange whole = cuts.FirstTile(rest);
        const KeyRange tile = ReadTile(whole);
        PrefetchNext({whole.end, keys.end});
        for (std::int64_t row = 0; row < block_.rows; row += kPanelRows) AttendPanel(row, tile);
        rest.begin = whole.end;
      }
      if (split > 0) MergeNext();
    }
    for (std::int64_t row = 0; row < block_.rows; row += kWidth) {
      const float* const lanes = LanesOf(total_.outputs, result_.pitch, row);
      for (std::int64_t i = 0; i < result_.pitch; i += kWidth) {
        TransposeSquare(lanes + i * kPanelRows, kPanelRows, result_.Row(row) + i, result_.pitch);
      }
    }
  }

 private:
  static_assert(kBlockRows % kPanelRows == 0 && kBlockRows >= 2 * kTileKeys &&
                kStepLines % kBundleVectors == 0);

  /// A `Partial` whose rows are in panels.
  struct Running {
    static Running After(const Running& other, std::int64_t pitch) {
      float* const memory = other.outputs + kBlockRows * pitch;
      return {memory, memory + kBlockRows, memory + 2 * kBlockRows};
    }

    float* maxima;
    float* sums;
    float* outputs;
  };

  /// An odd number of cache lines, so that a column spreads over the cache's sets.
  static std::int64_t TilePitch(std::int64_t size) { return Padded(size) | Padded(1); }

  /// Where a row's lane starts, among panels of `lines` lines.
  static float* LanesOf(float* panels, std::int64_t lines, std::int64_t row) {
    return panels + row / kPanelRows * kPanelRows * lines + row % kPanelRows;
  }

  void TransposeQueries() {
    const std::int64_t pitch = Padded(key_size_);
    for (std::int64_t row = 0; row < block_.rows; row += kWidth) {
      ReadQueries(block_, row, kWidth, keys_);
      float* const lanes = LanesOf(queries_, pitch, row);
      for (std::int64_t i = 0; i < pitch; i += kWidth) {
        TransposeSquare(keys_ + i, pitch, lanes + i * kPanelRows, kPanelRows);
      }
    }
  }

  void Clear(const Running& running) const {
    std::fill_n(running.maxima, Padded(block_.rows), kNoMaximum);
    std::fill_n(running.sums, Padded(block_.rows), 0.0F);
    std::fill_n(running.outputs, RoundUp(block_.rows, kPanelRows) * result_.pitch, 0.0F);
  }

  void MergeNext() const {
    const std::int64_t lines = result_.pitch;
    for (std::int64_t row = 0; row < block_.rows; row += kWidth) {
      const MergeFactors factors = AddSplit(total_.maxima + row, total_.sums + row,
                                            Load(next_.maxima + row), Load(next_.sums + row));
      float* const own = LanesOf(total_.outputs, lines, row);
      const float* const next = LanesOf(next_.outputs, lines, row);
      for (std::int64_t i = 0; i < lines * kPanelRows; i += kPanelRows) {
        Store(own + i, factors.Merged(Load(own + i), Load(next + i)));
      }
    }
  }

  /// Returns the keys that it kept: a mask that all rows share, such as padding, may end them
  /// early.
  KeyRange ReadTile(KeyRange tile) {
    std::int64_t count = tile.end - tile.begin;
    masks_tile_ = block_.problem.mask.has_value();
    if (masks_tile_ && shares_mask_) {
      ReadMask(block_, 0, tile.begin, count, shared_mask_);
      while (count > 0 && shared_mask_[count - 1] == kHidden) --count;
      masks_tile_ = std::any_of(shared_mask_, shared_mask_ + count, [](float x) { return x != 0; });
    }
    char* keys[kTileKeys];
    char* values[kTileKeys];
    block_.store.Locate(tile.begin, count, keys, values);
    const std::int64_t pitch = TilePitch(key_size_);
    ReadRows(block_.store.k, keys, count, keys_, pitch);
    std::fill(keys_ + count * pitch, keys_ + RoundUp(count, kStepLines) * pitch, 0.0F);
    ReadRows(block_.store.v, values, count, values_, TilePitch(value_size_));
    if (non_finite_ == NonFiniteValues::kAsZeros)
      ZeroNonFinite(values_, count * TilePitch(value_size_));
    return {tile.begin, tile.begin + count};
  }

  /// The next tile of these keys; or if there are none, the rows of the output.
  void PrefetchNext(KeyRange keys) {
    const std::int64_t steps =
        DivideRoundingUp(block_.rows, kPanelRows) * (kTileKeys + value_size_) / kStepLines;
    char** const rows = prefetcher_.rows;
    if (const std::int64_t count = std::min(kTileKeys, keys.end - keys.begin); count > 0) {
      block_.store.Locate(keys.begin, count, rows, rows + count);
      return prefetcher_.Start(2 * count, block_.store.k, steps);
    }
    for (std::int64_t row = 0; row < block_.rows; ++row) rows[row] = block_.Row(block_.out, row);
    prefetcher_.Start(block_.rows, block_.out, steps);
  }

  void AttendPanel(std::int64_t first_row, KeyRange tile) {
    const std::int64_t rows = std::min(kPanelRows, block_.rows - first_row);
    const KeyRange seen =
        VisibleKeys(block_.problem.window, tile, block_.position + block_.tokens[first_row],
                    block_.position + block_.tokens[first_row + rows - 1]);
    if (seen.begin == seen.end) return;
    const std::int64_t skipped = (seen.begin - tile.begin) / kStepLines * kStepLines;
    const std::int64_t count = seen.end - tile.begin - skipped;

    const std::int64_t key_pitch = TilePitch(key_size_);
    MultiplyPanel<false>({keys_ + skipped * key_pitch, key_pitch, count, key_size_,
                          LanesOf(queries_, Padded(key_size_), first_row), nullptr, scores_},
                         rows, prefetcher_);
    const float softcap = block_.problem.softcap;
    float shrink[kPanelRows];
    for (std::int64_t lane = 0; lane < rows; lane += kWidth) {
      const std::int64_t row = first_row + lane;
      if (softcap > 0) ApplySoftcap(scores_ + lane, count, kPanelRows, softcap);
      if (masks_tile_) ApplyMask(row, tile.begin, skipped, count, scores_ + lane);
      ApplyPositions(row, tile.begin + skipped, count, scores_ + lane);
      Store(shrink + lane, Weigh(row, count, scores_ + lane));
    }
    const std::int64_t value_pitch = TilePitch(value_size_);
    MultiplyPanel<true>({values_ + skipped * value_pitch, value_pitch, value_size_, count, scores_,
                         shrink, LanesOf(running_.outputs, result_.pitch, first_row)},
                        rows, prefetcher_);
  }

  // These work on the scores of `kWidth` rows, from `row` on, for `count` keys.

  void ApplyMask(std::int64_t row, std::int64_t first_key, std::int64_t skipped, std::int64_t count,
                 float* scores) const {
    const auto apply = [&](const auto& mask_of) {
      for (std::int64_t key = 0; key < count; ++key) {
        Store(scores + key * kPanelRows, Masked(Load(scores + key * kPanelRows), mask_of(key)));
      }
    };
    if (shares_mask_) return apply([&](auto key) { return Splat(shared_mask_[skipped + key]); });
    float by_row[kWidth * kTileKeys];
    float by_key[kTileKeys * kWidth];
    for (std::int64_t lane = 0; lane < kWidth; ++lane) {
      ReadMask(block_, std::min(row + lane, block_.rows - 1), first_key + skipped, count,
               by_row + lane * kTileKeys);
    }
    for (std::int64_t key = 0; key < count; key += kWidth) {
      TransposeSquare(by_row + key, kTileKeys, by_key + key * kWidth, kWidth);
    }
    apply([&](auto key) { return Load(by_key + key * kWidth); });
  }

  void ApplyPositions(std::int64_t row, std::int64_t first_key, std::int64_t count,
                      float* scores) const {
    const PositionRule rule(block_, first_key);
    const std::int64_t last = std::min(row + kWidth, block_.rows) - 1;
    if (!rule.Touches(-block_.tokens[last], count - 1 - block_.tokens[row])) return;
    float offsets[kWidth];
    float slopes[kWidth] = {};
    for (std::int64_t lane = 0; lane < kWidth; ++lane) {
      offsets[lane] = static_cast<float>(-block_.tokens[std::min(row + lane, last)]);
      if (block_.problem.alibi_slopes) slopes[lane] = block_.Slope(std::min(row + lane, last));
    }
    Floats offset = Load(offsets);
    for (std::int64_t key = 0; key < count; ++key, offset += 1.0F) {
      Store(scores + key * kPanelRows, rule(Load(scores + key * kPanelRows), offset, Load(slopes)));
    }
  }

  /// Turns scores into weights. Returns what brings the earlier results to their maximum.
  Floats Weigh(std::int64_t row, std::int64_t count, float* scores) const {
    for (; count % kBundleVectors != 0; ++count) Store(scores + count * kPanelRows, Splat(kHidden));
    const Floats earlier = Load(running_.maxima + row);
    Scores maxima = Scores::Zip([earlier] { return earlier; });
    for (std::int64_t key = 0; key < count; key += kBundleVectors) {
      maxima = Scores::Zip([](Floats a, Floats b) { return Max(a, b); }, maxima,
                           LoadScores(scores + key * kPanelRows, kPanelRows));
    }
    const Floats maximum = MaxOf(maxima);
    maxima = Scores::Zip([maximum] { return maximum; });
    Scores chains{};
    for (std::int64_t key = 0; key < count; key += kBundleVectors) {
      const Scores weights = Weights(LoadScores(scores + key * kPanelRows, kPanelRows) - maxima);
      StoreScores(scores + key * kPanelRows, weights, kPanelRows);
      chains = chains + weights;
    }
    return AddTile(running_.maxima + row, running_.sums + row, maximum,
                   SumOfChains(chains.vectors));
  }

  const Block& block_;
  const Partial result_;
  const NonFiniteValues non_finite_;
  const std::int64_t key_size_;
  const std::int64_t value_size_;
  float* const scores_;
  float* const keys_;
  float* const values_;
  float* const queries_;
  /// The splits so far; the one that is to be merged into them; and which of the two is being added
  /// to.
  const Running total_;
  const Running next_;
  Running running_{};
  const bool shares_mask_ = block_.mask.token_stride == 0 && block_.mask.head_stride == 0;
  Prefetcher prefetcher_;
  bool masks_tile_ = false;
  float shared_mask_[kTileKeys];
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_MANY_ROWS_H_
