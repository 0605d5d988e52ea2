#ifndef INFINI_OPS_BACKENDS_CPU_OPS_SAMPLING_SELECT_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_SAMPLING_SELECT_H_

// Finds where a prefix in rank ends, by count or by mass. Passes in vectors narrow the row down to
// a few tokens, and only those are compared with each other.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>

#include "backends/cpu/simd/passes.h"
#include "core/layout.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Being above this is being at least `value`, and above -inf.
template <class C>
C JustBelow(C value) {
  return std::nextafter(value, -kInfinity<C>);
}

/// Lists in order the positions of the values in (low, high], and returns how many there are: none
/// if any value is NaN.
template <class C>
[[gnu::noinline]] std::int64_t FindBetween(const C* values, std::int64_t width, C low, C high,
                                           std::int32_t* positions) {
  using V = Vector<C>;
  std::int64_t found = 0;
  // As in `PeakOf`, only NaN makes their sum NaN.
  Bundle<C> squares{};
  for (std::int64_t at = 0; at < width; at += kBundleElements<C>) {
    const std::int64_t end = std::min(at + kBundleElements<C>, width);
    const Bundle<C> bundle = end < width ? LoadBundle(values + at, kBundleElements<C>)
                                         : LoadBundle(values + at, end - at);
    squares = BundleMath<C>::Fma(bundle, bundle, squares);
    if (end < width) {
      const auto capped = Bundle<C>::Zip([=](V x) { return x <= high ? x : Splat(low); }, bundle);
      if (MaxOfBundle(capped) <= low) continue;
    }
    for (std::int64_t i = at; i < end; ++i) {
      positions[found] = static_cast<std::int32_t>(i);
      found += (values[i] > low) & (values[i] <= high);
    }
  }
  return std::isnan(SumOfBundle(squares)) ? 0 : found;
}

/// Reorders the values, none of which is NaN.
template <class C>
C KthLargest(C* values, std::int64_t count, std::int64_t k) {
  std::nth_element(values, values + k - 1, values + count, std::greater<>());
  return values[k - 1];
}

/// A value that at least `k` logits reach, and seldom many more: the k-th largest of the maxima of
/// interleaved groups.
template <class C>
C FloorOfTopK(const C* logits, std::int64_t width, std::int64_t k, C* spare) {
  // With twice as many groups as k, about 1.4 k logits reach it.
  const std::int64_t groups = RoundUp(2 * k, kBundleElements<C>);
  if (2 * groups > width) return -kInfinity<C>;
  std::fill_n(spare, groups, -kInfinity<C>);
  // Leaving out the last few logits can only lower the floor.
  for (std::int64_t start = 0; start + groups <= width; start += groups) {
    for (std::int64_t at = 0; at < groups; at += kLanes<C>) {
      Store(spare + at, Max(Load(spare + at), Load(logits + start + at)));
    }
  }
  return KthLargest(spare, groups, k);
}

/// Lists in order of index the first `k` tokens in rank, or all above -inf if those are fewer.
/// A row with NaN has none.
template <class C>
std::int64_t FindTopK(const C* logits, std::int64_t width, std::int64_t k, std::int32_t* tokens,
                      C* spare) {
  const C floor = FloorOfTopK(logits, width, k, spare);
  const std::int64_t count = FindBetween(logits, width, JustBelow(floor), kInfinity<C>, tokens);
  if (count <= k) return count;

  // The floor keeps out a NaN that another thread has written since.
  for (std::int64_t i = 0; i < count; ++i) spare[i] = std::max(floor, C{logits[tokens[i]]});
  const C last = KthLargest(spare, count, k);
  std::int64_t ties = std::count(spare, spare + k, last);
  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const C logit = logits[tokens[i]];
    tokens[kept] = tokens[i];
    kept += logit > last || (logit == last && ties-- > 0);
  }
  return kept;
}

template <class C>
[[gnu::noinline]] double MassAbove(const C* weights, std::int64_t width, C threshold) {
  using V = Vector<C>;
  return SumOver<C>(width, [=](const Bundle<C>& sums, std::int64_t at, std::int64_t count) {
    return Bundle<C>::Zip([=](V sum, V weight) { return weight > threshold ? sum + weight : sum; },
                          sums, LoadBundle(weights + at, count));
  });
}

/// The first token in rank at which the running mass reaches `wanted`. The largest weight is 1,
/// and they add up to `total`.
template <class C>
std::int64_t FindByMass(const C* logits, const C* weights, std::int64_t width, double total,
                        double wanted, std::int32_t* spare) {
  // A pass over the row costs as much as ranking one token in this many.
  constexpr double kTokensPerRanked = 512;
  // Equal weights never part. Unequal ones are within about 1% of each other by then.
  constexpr int kMostPasses = 10;
  const auto size = static_cast<double>(width);
  const double few = std::max(size / kTokensPerRanked, 16.0);
  wanted = std::clamp(wanted, std::numeric_limits<double>::min(), total);
  // All the weights below this together can't make up the rest of the total.
  const double floor = std::max(total - wanted, total * std::numeric_limits<C>::epsilon()) / size;

  // The token's weight is in (low, high].
  C low = 0;
  C high = 1;
  double above_low = total;
  double above_high = 0;
  for (int pass = 0; pass < kMostPasses && above_low - above_high > few * low; ++pass) {
    const auto middle = static_cast<C>(std::sqrt(std::max<double>(low, floor) * high));
    const double above = MassAbove(weights, width, middle);
    (above >= wanted ? low : high) = middle;
    (above >= wanted ? above_low : above_high) = above;
  }

  const auto outranks = [logits](std::int32_t a, std::int32_t b) {
    return logits[a] > logits[b] || (logits[a] == logits[b] && a < b);
  };
  std::int32_t* first = spare;
  std::int32_t* last = spare + FindBetween(weights, width, low, high, spare);
  for (double before = above_high; last - first > 1;) {
    std::int32_t* middle = first + (last - first) / 2;
    std::nth_element(first, middle, last, outranks);
    double mass = before;
    for (const std::int32_t* token = first; token < middle; ++token) mass += weights[*token];
    (mass >= wanted ? last : first) = middle;
    if (mass < wanted) before = mass;
  }
  return *first;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_SAMPLING_SELECT_H_
