#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_REDUCE_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_REDUCE_H_

// From the lanes of a vector to one value.

#include <cstddef>
#include <utility>

#include "backends/cpu/simd/simd.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Of vectors or scalars. As with `std::max`, a NaN in `a` stays, and one in `b` is passed over.
template <class V>
INFINI_OPS_SIMD_INLINE V Max(V a, V b) {
  return a < b ? b : a;
}

/// Folds the upper half of the lanes onto the lower, until one is left.
template <class V, class Combine>
INFINI_OPS_SIMD_INLINE auto FoldLanes(V lanes, const Combine& combine) {
  constexpr std::size_t kHalf = sizeof(V) / sizeof(lanes[0]) / 2;
  if constexpr (kHalf == 1) {
    return combine(lanes[0], lanes[1]);
  } else {
    const auto fold = [&]<std::size_t... kLane>(std::index_sequence<kLane...>) {
      return combine(__builtin_shufflevector(lanes, lanes, kLane...),
                     __builtin_shufflevector(lanes, lanes, (kHalf + kLane)...));
    };
    return FoldLanes(fold(std::make_index_sequence<kHalf>{}), combine);
  }
}

template <class V>
INFINI_OPS_SIMD_INLINE auto SumOfLanes(V lanes) {
  return FoldLanes(lanes, [](auto a, auto b) { return a + b; });
}

/// Whether a NaN lane shows in the result depends on which lane it is.
template <class V>
INFINI_OPS_SIMD_INLINE auto MaxOfLanes(V lanes) {
  return FoldLanes(lanes, [](auto a, auto b) { return Max(a, b); });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_REDUCE_H_
