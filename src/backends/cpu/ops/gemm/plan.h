#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PLAN_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PLAN_H_

// The sizes by which a product is blocked.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/float_pack.h"
#include "backends/cpu/ops/gemm/micro_kernel.h"
#include "backends/cpu/ops/gemm/partition.h"
#include "ops/gemm.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Up to this size B sits in cache as it lies, and copying or prefetching it would only cost time.
inline constexpr std::int64_t kSmallMatrixBytes = std::int64_t{64} * 1024;

/// A product with up to this many columns is *narrow*: it reads A once, in place.
inline constexpr std::int64_t kNarrowColumns = 64;

/// KC is large enough that the sums' trips to scratch are under 1% of a micro-kernel's loads. It
/// fixes the order of summation, so threads have no say in it, and a pack's depends on k alone.
template <class F>
constexpr std::int64_t KcFor(std::int64_t k, std::int64_t largest_bytes = 2048) {
  return EvenPart(k, largest_bytes / kBytes<F> * kDepthOf<F>, kLanes<F> * kDepthOf<F>);
}

/// How many rows of NR elements a pack's panel has, for that much of k.
template <class Stored>
constexpr std::int64_t StepsInPack(std::int64_t depth) {
  return std::is_same_v<Stored, HalfOfPair> ? RoundUp(depth, 2)
                                            : DivideRoundingUp(depth, kDepthOf<Stored>);
}

/// The panel at `column`, among those that cover `depth` of k from `front` on.
template <class Stored>
const Stored* PanelInPack(const FloatPanels& pack, std::int64_t front, std::int64_t depth,
                          std::int64_t column) {
  const std::int64_t steps = DivideRoundingUp(depth, pack.step_depth);
  return static_cast<const Stored*>(pack.memory.get()) +
         pack.OffsetOf(front, steps, column) * (pack.step_depth / kDepthOf<Stored>);
}

/// What is settled for a whole product, so that the number of threads has no say in it.
struct Plan {
  std::int64_t kc;
  const FloatPanels* packed_b;
  bool is_small;
  bool is_narrow;

  template <class F, class B>
  static Plan For(const GemmProblem& problem, const FloatPanels* packed_b) {
    const std::int64_t k = problem.k();
    const std::int64_t n = problem.n();
    const bool is_small = k * n <= kSmallMatrixBytes / kBytes<B>;
    if (packed_b) return {packed_b->kc, packed_b, is_small, false};
    if (kIsHalf<B> || n > kNarrowColumns || problem.a.stride(-1) != 1) {
      return {KcFor<F>(k), nullptr, is_small, false};
    }
    // A streams from memory, best in long runs. Up to 256 KiB of B is read meanwhile.
    return {KcFor<F>(k, n <= kNarrowColumns / 2 ? 8192 : 4096), nullptr, is_small, true};
  }

  Prefetching PrefetchingFor(std::int64_t rows) const {
    // With up to three micro-tiles to a panel, reading a pack takes as long as its arithmetic.
    if (packed_b && rows <= std::int64_t{3} * kMr) return Prefetching::kFull;
    return is_small ? Prefetching::kNone : Prefetching::kPartial;
  }

  /// L2 holds a KC×NC block of B, the next one as it arrives and, while they are few, the rows of
  /// A. Many rows come from further off once for each block, so they want it wide; so does a
  /// row-major B, whose rows are read NC at a time.
  template <class F>
  std::int64_t LargestNc(BlockSize size, bool b_is_row_major) const {
    if (size.columns <= kNr<F> || is_small || is_narrow) return RoundUp(size.columns, kNr<F>);
    const std::int64_t column_bytes = kc / kDepthOf<F> * kBytes<F>;
    const std::int64_t cache = L2CacheBytes();
    const std::int64_t bytes =
        std::clamp(size.rows * column_bytes / 2, cache / (b_is_row_major ? 4 : 8), cache / 2);
    const std::int64_t panels = std::max<std::int64_t>(bytes / (column_bytes * kNr<F>), 1);
    return std::min(RoundUp(size.columns, kNr<F>), panels * kNr<F>);
  }
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PLAN_H_
