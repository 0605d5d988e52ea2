#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ORDER_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ORDER_H_

// The order of a row's arithmetic. Every kernel keeps it, so that a row's bits depend on its query
// and its sequence's keys and values alone: not on the other rows, the pages or the threads.
//
// 1. A score is one chain of multiply-adds along the head.
// 2. Keys come in tiles, and tiles in splits, both cut at fixed places from the sequence's first
// key.
// 3. Over a tile, each element of the weighted values is one chain of multiply-adds from zero. The
//    weights are added up in four chains that take turns, which end in `SumOfChains`.
// 4. A split is an online softmax over its tiles, from nothing.
// 5. Splits are merged from first to last.
//
// A key that a row does not see has weight 0, and changes no sum. Whether a kernel skips it or not
// makes no difference.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ops/attention_math.h"

namespace infini::ops::cpu::attention {

// The scores of a tile of keys stay in L1, beside what multiplies them.
inline constexpr std::int64_t kTileKeys = 64;
// Merging costs about one percent at this length.
inline constexpr std::int64_t kShortestSplit = 256;
// Further on, splits are longer: each doubling of the context adds this many, which bounds their
// memory.
inline constexpr std::int64_t kSplitsPerDoubling = 8;

/// The tiles and splits of one sequence.
class KeyCuts {
 public:
  explicit KeyCuts(const Sequence& sequence) : origin_(sequence.keys.begin) {}

  /// The number of the split that has this key.
  std::int64_t SplitOf(std::int64_t key) const {
    const std::int64_t units = (key - origin_) / kShortestSplit;
    const auto doublings = static_cast<std::int64_t>(
        std::bit_width(static_cast<std::uint64_t>(units / (2 * kSplitsPerDoubling))));
    return doublings * kSplitsPerDoubling + (units >> doublings);
  }

  /// Those of `keys` that are in split number `split`, counted from the first that has any.
  KeyRange Split(KeyRange keys, std::int64_t split) const {
    split += SplitOf(keys.begin);
    return {std::clamp(StartOf(split), keys.begin, keys.end),
            std::clamp(StartOf(split + 1), keys.begin, keys.end)};
  }

  /// At least one.
  std::int64_t SplitsIn(KeyRange keys) const {
    return keys.begin == keys.end ? 1 : SplitOf(keys.end - 1) - SplitOf(keys.begin) + 1;
  }

  /// Those of `keys` that are in the first tile that has any.
  KeyRange FirstTile(KeyRange keys) const {
    return {keys.begin,
            std::min(keys.end, keys.begin + kTileKeys - (keys.begin - origin_) % kTileKeys)};
  }

 private:
  std::int64_t StartOf(std::int64_t split) const {
    const std::int64_t doublings = std::max<std::int64_t>(split / kSplitsPerDoubling - 1, 0);
    return origin_ + ((split - doublings * kSplitsPerDoubling) << doublings) * kShortestSplit;
  }

  std::int64_t origin_;
};

}  // namespace infini::ops::cpu::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ORDER_H_
