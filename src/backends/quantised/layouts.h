#ifndef INFINI_OPS_BACKENDS_QUANTISED_LAYOUTS_H_
#define INFINI_OPS_BACKENDS_QUANTISED_LAYOUTS_H_

// Every layout that a format is packed into. Unlike layout.h, this is not for a vendor's compiler.

#include <array>
#include <cstddef>
#include <tuple>

#include "backends/quantised/layout.h"

namespace infini::ops {

constexpr bool operator==(const QuantisedLayout& left, const QuantisedLayout& right) {
  const auto fields = [](const QuantisedLayout& layout) {
    const auto [bits, zero, scaling, has_offsets, group, factor_bits, alphabet] = layout;
    return std::tuple(bits, zero, scaling, has_offsets, group, factor_bits, alphabet);
  };
  return fields(left) == fields(right);
}

namespace layouts {

using enum Scaling;
using enum Alphabet;

constexpr QuantisedLayout Symmetric(int bits) { return {bits, 1 << (bits - 1), kHalf}; }
constexpr QuantisedLayout WithOffsets(int bits) { return {bits, 0, kHalf, true}; }

constexpr QuantisedLayout TwoLevelSymmetric(int bits, int factor_bits) {
  return {bits, 1 << (bits - 1), kTwoLevel, false, 16, factor_bits};
}

constexpr QuantisedLayout TwoLevelWithOffsets(int bits, int group, int factor_bits) {
  return {bits, 0, kTwoLevel, true, group, factor_bits};
}

/// A zero point enters integer kernels as an offset from the middle code.
constexpr QuantisedLayout Groups(int bits, int group) {
  return {bits, 1 << (bits - 1), kAsGiven, true, group};
}

inline constexpr QuantisedLayout kTable{4, 128, kHalf, false, kBlockSize, 0, kNonLinear};
inline constexpr QuantisedLayout kTwoLevelTable{4,          128, kTwoLevel, false,
                                                kBlockSize, 6,   kNonLinear};
inline constexpr QuantisedLayout kMicroscaled{4, 12, kPowerOfTwo, false, kBlockSize, 0, kFloat4};
inline constexpr QuantisedLayout kScaledFloat8{8, 0, kAsGiven, false, kBlockSize, 0, kFloat8};

/// Those that kernels are compiled for.
// clang-format off
inline constexpr std::array kAll = {
    Symmetric(4), Symmetric(5), Symmetric(8), WithOffsets(4), WithOffsets(5),
    TwoLevelSymmetric(3, 6), TwoLevelSymmetric(6, 8),
    TwoLevelWithOffsets(2, 16, 4), TwoLevelWithOffsets(4, 32, 6), TwoLevelWithOffsets(5, 32, 6),
    Groups(2, 32), Groups(3, 32), Groups(4, 32), Groups(5, 32), Groups(6, 32), Groups(7, 32), Groups(8, 32),
    Groups(2, 16), Groups(3, 16), Groups(4, 16), Groups(5, 16), Groups(6, 16), Groups(7, 16), Groups(8, 16),
    kTable, kTwoLevelTable, kMicroscaled, kScaledFloat8};
// clang-format on

}  // namespace layouts

/// Returns `visit.template operator()<layout>()`, for one of `layouts::kAll`.
template <std::size_t kIndex = 0, class Visit>
auto VisitLayout(const QuantisedLayout& layout, const Visit& visit) {
  if constexpr (kIndex + 1 < layouts::kAll.size()) {
    if (layout != layouts::kAll[kIndex]) return VisitLayout<kIndex + 1>(layout, visit);
  }
  return visit.template operator()<layouts::kAll[kIndex]>();
}

}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_QUANTISED_LAYOUTS_H_
