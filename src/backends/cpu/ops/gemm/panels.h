#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PANELS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PANELS_H_

// The order of a packed B: slab by slab down k, in each slab panel by panel, in each panel a row of
// `kTileColumns` for each step. So a product reads it from front to back.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/cpu/ops/gemm/tile.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// How much of k is multiplied at a time: enough that the sums' trips to scratch are under 1% of a
/// tile's loads. Slabs fix the order of summation, so they depend on k alone.
template <class F>
constexpr std::int64_t DeepSlab(std::int64_t k) {
  return EvenPart(k, 2048 / kBytes<F> * kDepthOf<F>, kLanes<F> * kDepthOf<F>);
}

/// What a pack holds: 16-bit floats stay that small.
template <class F, class T>
using Packed = std::conditional_t<std::is_same_v<F, Pair>, Pair, T>;

/// Where the panel at `column` starts, in a pack of `n` columns, in the slab at `front`.
template <class F>
constexpr std::int64_t PanelOffset(std::int64_t n, std::int64_t front, std::int64_t steps,
                                   std::int64_t column) {
  return front / kDepthOf<F> * RoundUp(n, kTileColumns<F>) + column * steps;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PANELS_H_
