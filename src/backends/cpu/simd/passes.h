#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_PASSES_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_PASSES_H_

// Passes over adjacent elements, of which row-wise kernels are made. A callback gets the position
// of a bundle and how many elements it has, which is a constant for all but the last.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "backends/cpu/simd/reduce.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class C>
inline constexpr C kInfinity = std::numeric_limits<C>::infinity();

template <class T>
INFINI_OPS_SIMD_INLINE ComputeType<T> ValueOf(T element) {
  if constexpr (kIsHalf<T>) {
    return Widen<T>(Halves{element.bits})[0];
  } else {
    return element;
  }
}

/// With `fill` in the lanes from `count` on.
template <class C>
INFINI_OPS_SIMD_INLINE Bundle<C> FilledFrom(Bundle<C> bundle, std::int64_t count, C fill) {
  if (count == kBundleElements<C>) return bundle;
  Vector<C> lane{};
  INFINI_OPS_UNROLL for (int i = 0; i < kLanes<C>; ++i) lane[i] = static_cast<C>(i);
  INFINI_OPS_UNROLL for (int j = 0; j < kBundleVectors; ++j) {
    const auto left = static_cast<C>(count - j * kLanes<C>);
    bundle.vectors[j] = lane < left ? bundle.vectors[j] : Splat(fill);
  }
  return bundle;
}

template <class C>
INFINI_OPS_SIMD_INLINE Bundle<C> MaxOfEach(const Bundle<C>& a, const Bundle<C>& b) {
  return Bundle<C>::Zip([](Vector<C> x, Vector<C> y) { return Max(x, y); }, a, b);
}

template <class C>
INFINI_OPS_SIMD_INLINE C SumOfBundle(const Bundle<C>& bundle) {
  const auto& [a, b, c, d] = bundle.vectors;
  return SumOfLanes((a + b) + (c + d));
}

template <class C>
INFINI_OPS_SIMD_INLINE C MaxOfBundle(const Bundle<C>& bundle) {
  const auto& [a, b, c, d] = bundle.vectors;
  return MaxOfLanes(Max(Max(a, b), Max(c, d)));
}

/// Asks for the bundle at position `at` of a row that a later pass will need. The processor's own
/// prefetcher follows only the row in hand, and would leave memory idle in the other passes.
template <class T>
INFINI_OPS_SIMD_INLINE void PrefetchBundle(const T* row, std::int64_t at) {
  PrefetchElements<2, kBundleElements<T>>(row, at);
}

template <class C, class Body>
[[gnu::flatten]] void ForEachBundle(std::int64_t width, Body body) {
  std::int64_t at = 0;
  for (; at + kBundleElements<C> <= width; at += kBundleElements<C>) body(at, kBundleElements<C>);
  if (at < width) body(at, width - at);
}

/// `add(sums, at, count)` returns `sums` plus the terms of a bundle.
template <class C, class Add>
[[gnu::flatten]] double SumOver(std::int64_t width, Add add) {
  // Rounding error grows with the length of a chain of additions: this keeps it under 1e-6.
  constexpr std::int64_t kBlock = 32 * kBundleElements<C>;
  double total = 0;
  for (std::int64_t start = 0; start < width; start += kBlock) {
    Bundle<C> sums{};
    ForEachBundle<C>(std::min(kBlock, width - start), [&](std::int64_t at, std::int64_t count) {
      sums = add(sums, start + at, count);
    });
    total += SumOfBundle(sums);
  }
  return total;
}

template <class C>
struct Peak {
  /// Of the elements that are not NaN; -inf if there are none.
  C max;
  bool has_nan;
};

template <class T, class C = ComputeType<T>>
[[gnu::flatten]] Peak<C> PeakOf(const T* row, std::int64_t width) {
  auto maxima = Bundle<C>::Of(-kInfinity<C>);
  // One instruction finds NaN: squares can't cancel, so nothing else makes their sum NaN.
  Bundle<C> squares{};
  ForEachBundle<C>(width, [&](std::int64_t at, std::int64_t count) {
    const Bundle<C> x = LoadBundle(row + at, count);
    maxima = MaxOfEach(maxima, FilledFrom(x, count, -kInfinity<C>));
    squares = BundleMath<C>::Fma(x, x, squares);
  });
  return {MaxOfBundle(maxima), std::isnan(SumOfBundle(squares))};
}

/// Writes exp((x - max) / temperature) for each x of the row, and returns their sum. NaN, and what
/// would be subnormal, gives 0. `out` may be `row`. Meanwhile it prefetches the `upcoming` rows.
template <class T, class C, class... Upcoming>
double Exponentiate(const T* row, std::int64_t width, C max, double temperature, C* out,
                    const Upcoming*... upcoming) {
  using V = Vector<C>;
  const auto scale = static_cast<C>(
      std::min<double>(std::numbers::log2e / temperature, std::numeric_limits<C>::max()));
  const C lowest = scale > 0 ? std::numeric_limits<C>::min_exponent / scale : -kInfinity<C>;
  return SumOver<C>(width, [=](const Bundle<C>& sums, std::int64_t at, std::int64_t count) {
    (PrefetchBundle(upcoming, at), ...);
    const Bundle<C> gap = FilledFrom(LoadBundle(row + at, count) - max, count, -kInfinity<C>);
    const auto unless_tiny = [&](const Bundle<C>& values) {
      return Bundle<C>::Zip([=](V g, V value) { return g > lowest ? value : V{}; }, gap, values);
    };
    // Tiny ones are kept from `Exp2` too, since an underflow takes a hundred cycles.
    const Bundle<C> weights = unless_tiny(BundleMath<C>::Exp2(unless_tiny(gap * scale)));
    StoreBundle(out + at, weights, count);
    return sums + weights;
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_PASSES_H_
