#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_LOOKAHEAD_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_LOOKAHEAD_H_

// Memory that is needed soon is fetched into L2 a little at each step of the arithmetic before it.
// All at once, the requests would stall the core as long as the reads themselves.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/matrix.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// A tile takes its steps in twos.
inline constexpr std::int64_t kStepsPerTurn = 2;

/// One tile's share: each turn fetches at `address` and moves it by `advance`, and after every
/// `turns_per_run` it moves by `skip` as well. Any address is safe.
struct Lookahead {
  std::intptr_t address;
  std::int64_t advance;
  std::int64_t turns_per_run;
  std::int64_t skip;

  /// For a tile with nothing to fetch: memory that is in cache already.
  static Lookahead Idle(const void* cached, std::int64_t turns) {
    return {reinterpret_cast<std::intptr_t>(cached), 0, turns, 0};
  }
};

/// Stretches of memory of one length at even distances, all in bytes.
struct Region {
  std::intptr_t start = 0;
  std::int64_t runs = 0;
  std::int64_t length = 0;
  std::int64_t stride = 0;

  template <class T>
  static Region Of(const T* start, std::int64_t runs, std::int64_t length, std::int64_t stride) {
    return {reinterpret_cast<std::intptr_t>(start), runs, length * kBytes<T>, stride * kBytes<T>};
  }
};

/// Deals a region out to the last of some tiles, so that it arrives no sooner than it must.
class Dealer {
 public:
  Dealer() = default;

  Dealer(const Region& region, std::int64_t tiles, std::int64_t turns) {
    // A slower pace would only make the first lines wait longer in the cache.
    constexpr std::int64_t kLeastBytesPerTurn = kCacheLineBytes / 2;
    if (region.runs == 0 || turns == 0) return;
    const std::int64_t runs = std::min(turns, std::max(DivideRoundingUp(region.runs, tiles),
                                                       kLeastBytesPerTurn * turns / region.length));
    const std::int64_t turns_per_run = turns / runs;
    const std::int64_t advance = DivideRoundingUp(region.length, turns_per_run);
    next_ = {region.start, advance, turns_per_run, region.stride - advance * turns_per_run};
    share_ = runs * region.stride;
    tiles_left_ = tiles;
    tiles_needed_ = DivideRoundingUp(region.runs, runs);
  }

  /// Called for each tile in turn. Returns whether it has a share, and if so sets it.
  bool Deal(Lookahead& share) {
    --tiles_left_;
    if (tiles_left_ < 0 || tiles_left_ >= tiles_needed_) return false;
    share = next_;
    next_.address += share_;
    return true;
  }

 private:
  Lookahead next_{};
  std::int64_t share_ = 0;
  std::int64_t tiles_left_ = 0;
  std::int64_t tiles_needed_ = 0;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_LOOKAHEAD_H_
