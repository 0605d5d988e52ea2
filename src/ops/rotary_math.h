#ifndef INFINI_OPS_OPS_ROTARY_MATH_H_
#define INFINI_OPS_OPS_ROTARY_MATH_H_

// Rotary position embedding, for the CPU and for devices. `V` is one value or one SIMD vector, and
// `Math` supplies `Fma` on it.

#include <cstdint>

#include "core/kernel_inline.h"

namespace infini::ops {

/// Which elements of a head turn together: adjacent ones (GPT-J), or one of each half (GPT-NeoX).
enum class RotaryPairing : std::uint8_t { kInterleaved, kHalves };

template <class T>
struct RotaryPair {
  T x;
  T y;
};

/// The places of pair number `pair` among the 2·`pair_count` elements that turn.
template <class Index>
INFINI_OPS_KERNEL_INLINE RotaryPair<Index> PlacesOfPair(RotaryPairing pairing, Index pair,
                                                        Index pair_count) {
  if (pairing == RotaryPairing::kHalves) return {pair, pair_count + pair};
  return {2 * pair, 2 * pair + 1};
}

/// One element of a turned pair. The sine comes negated for the pair's x.
template <class Math, class V>
INFINI_OPS_KERNEL_INLINE V RotateElement(V element, V partner, V cos, V signed_sin) {
  return Math::Fma(partner, signed_sin, element * cos);
}

/// (x·cos - y·sin, y·cos + x·sin)
template <class Math, class V>
INFINI_OPS_KERNEL_INLINE RotaryPair<V> RotatePair(V x, V y, V cos, V sin) {
  return {RotateElement<Math>(x, y, cos, -sin), RotateElement<Math>(y, x, cos, sin)};
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ROTARY_MATH_H_
