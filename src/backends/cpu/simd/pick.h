#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_PICK_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_PICK_H_

#include <cstdint>
#include <limits>
#include <type_traits>

#include "backends/cpu/simd/passes.h"
#include "core/layout.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Lists the positions of the `k` largest keys, best first and the lower of equals first, with one
/// pass for each: so it is for a few of a short row. NaN is never picked, and at least `k` keys are
/// not NaN. They are overwritten, up to a whole number of vectors.
template <class C>
[[gnu::noinline]] void PickLargest(C* keys, std::int64_t width, std::int64_t k,
                                   std::int32_t* positions) {
  using V = Vector<C>;
  using Places = decltype(V{} < V{});
  using Place = std::remove_cvref_t<decltype(Places{}[0])>;
  constexpr auto kStep = static_cast<Place>(kLanes<C>);
  const V out_of_race = Splat(std::numeric_limits<C>::quiet_NaN());
  const auto end = static_cast<Place>(width);
  Places lanes{};
  INFINI_OPS_UNROLL for (int i = 0; i < kLanes<C>; ++i) lanes[i] = i;

  const auto last = static_cast<Place>(RoundUp(width, kLanes<C>) - kLanes<C>);
  Store(keys + last, lanes + last < end ? Load(keys + last) : out_of_race);
  Place picked = -1;
  for (std::int64_t rank = 0; rank < k; ++rank) {
    // The last pick is struck out here, since a vector's load would wait for one element's store.
    V maxima = Splat(-kInfinity<C>);
    Places places = lanes;
    for (std::int64_t at = 0; at < width; at += kStep, places += kStep) {
      const V x = places == picked ? out_of_race : Load(keys + at);
      Store(keys + at, x);
      maxima = Max(maxima, x);
    }
    const C best = MaxOfLanes(maxima);
    Places firsts = Places{} + (end - 1);
    for (std::int64_t at = last; at >= 0; at -= kStep) {
      places -= kStep;
      firsts = Load(keys + at) == best ? places : firsts;
    }
    picked = FoldLanes(firsts, [](auto a, auto b) { return a < b ? a : b; });
    positions[rank] = static_cast<std::int32_t>(picked);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_PICK_H_
