#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PLAN_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PLAN_H_

// The sizes by which a product is blocked.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/panels.h"
#include "backends/cpu/ops/gemm/partition.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Up to this size B sits in cache as it lies, and copying or fetching it would only cost time.
inline constexpr std::int64_t kSmallMatrixBytes = std::int64_t{64} * 1024;

/// What is settled for a whole product, so that the number of threads has no say in it.
struct Plan {
  std::int64_t slab;  // How much of k is multiplied at a time.
  std::int64_t n;
  bool is_packed;
  bool is_small;

  Fetch FetchFor(std::int64_t rows) const {
    // With up to three tiles to a panel, reading a pack takes about as long as its arithmetic.
    if (is_packed && rows <= std::int64_t{3} * kTileRows) return Fetch::kStream;
    return is_small ? Fetch::kNothing : Fetch::kTrickle;
  }

  /// How many of a block's columns may be multiplied at a time. L2 holds such a stripe of B, the
  /// next one as it arrives and, while they are few, the rows of A. Many rows come from further off
  /// once for each stripe, so they want it wide; so do the rows of a B that lies across it.
  template <class F>
  std::int64_t WidestStripe(BlockSize block, bool b_lies_across) const {
    constexpr std::int64_t kWidth = kTileColumns<F>;
    if (block.columns <= kWidth || is_small) return RoundUp(block.columns, kWidth);
    const std::int64_t slab_bytes = slab / kDepthOf<F> * kBytes<F>;
    const std::int64_t cache = L2CacheBytes();
    const std::int64_t bytes =
        std::clamp(block.rows * slab_bytes / 2, cache / (b_lies_across ? 4 : 8), cache / 2);
    const std::int64_t panels = std::max<std::int64_t>(bytes / (slab_bytes * kWidth), 1);
    return std::min(RoundUp(block.columns, kWidth), panels * kWidth);
  }
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PLAN_H_
