#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PREFETCH_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PREFETCH_H_

// Micro-kernels prefetch what is needed soon into L2, a little in each iteration of their loop over
// k. All at once, the requests would stall the core as long as the reads themselves.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/matrix.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// The steps of k in one iteration.
inline constexpr std::int64_t kUnroll = 4;

/// What one call of a micro-kernel prefetches: each iteration prefetches at `address` and moves it
/// by `advance`, and after every `iterations_per_run` it moves by `skip` too. Any address is safe.
struct PrefetchWalk {
  std::intptr_t address;
  std::int64_t advance;
  std::int64_t iterations_per_run;
  std::int64_t skip;
  std::int64_t spread;  // From each stream to the next.

  /// For a call with nothing to prefetch: memory that is in cache already.
  static PrefetchWalk Idle(const void* cached, std::int64_t iterations) {
    return {reinterpret_cast<std::intptr_t>(cached), 0, iterations, 0, 0};
  }
};

/// Runs of memory of one length at even distances, all in bytes.
struct Region {
  std::intptr_t start = 0;
  std::int64_t runs = 0;
  std::int64_t length = 0;
  std::int64_t stride = 0;
  /// How far apart its streams start. The rest describes the first of them.
  std::int64_t spread = 0;

  template <class T>
  static Region Of(const T* start, std::int64_t runs, std::int64_t length, std::int64_t stride) {
    return {reinterpret_cast<std::intptr_t>(start), runs, length * kBytes<T>, stride * kBytes<T>};
  }

  /// Contiguous elements, as `streams` streams of `runs` runs each.
  template <class T>
  static Region InStreams(const T* start, std::int64_t count, int streams, std::int64_t runs) {
    const std::int64_t length = DivideRoundingUp(count * kBytes<T>, streams * runs);
    return {reinterpret_cast<std::intptr_t>(start), runs, length, length, runs * length};
  }
};

/// Splits the prefetching of a region among the micro-tiles that run before it is needed. If fewer
/// are enough, the last ones do it: lines that came early could be evicted again.
class PrefetchSchedule {
 public:
  PrefetchSchedule() = default;

  PrefetchSchedule(const Region& region, std::int64_t tiles, std::int64_t iterations) {
    constexpr std::int64_t kLeastBytesPerIteration = kCacheLineBytes / 4;
    if (region.runs == 0 || iterations == 0) return;
    const std::int64_t runs =
        std::min(iterations, std::max(DivideRoundingUp(region.runs, tiles),
                                      kLeastBytesPerIteration * iterations / region.length));
    const std::int64_t per_run = iterations / runs;
    const std::int64_t advance = DivideRoundingUp(region.length, per_run);
    next_ = {region.start, advance, per_run, region.stride - advance * per_run, region.spread};
    share_ = runs * region.stride;
    tiles_left_ = tiles;
    tiles_needed_ = DivideRoundingUp(region.runs, runs);
  }

  /// Called for each micro-tile in turn. Sets `share` if it has one.
  void TakeShare(PrefetchWalk& share) {
    --tiles_left_;
    if (tiles_left_ < 0 || tiles_left_ >= tiles_needed_) return;
    share = next_;
    next_.address += share_;
  }

 private:
  PrefetchWalk next_{};
  std::int64_t share_ = 0;
  std::int64_t tiles_left_ = 0;
  std::int64_t tiles_needed_ = 0;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PREFETCH_H_
