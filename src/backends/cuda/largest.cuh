#ifndef INFINI_OPS_BACKENDS_CUDA_LARGEST_CUH_
#define INFINI_OPS_BACKENDS_CUDA_LARGEST_CUH_

// The largest element of a row, by comparing integers: one kernel serves all dtypes of a size.

#include <cstdint>
#include <limits>
#include <type_traits>

#include "backends/cuda/row_share.cuh"

namespace infini::ops::cuda {

/// Maps the bits of a number with the size of `T` to a key in the same order. -0 equals 0, and NaN
/// is above infinity.
template <class T>
struct Ordering {
  using Bits = typename Pack<T>::Bits;
  using Signed = std::make_signed_t<Bits>;
  using Key = std::make_signed_t<typename Pack<T>::Word>;
  static constexpr Key kMagnitude = std::numeric_limits<Signed>::max();
  static constexpr Bits kSign = Bits{kMagnitude} + 1;

  explicit Ordering(DataType dtype)
      : flip(UIntTypes::Contains(dtype) ? kSign : 0),
        infinity(static_cast<Key>(InfinityOf(dtype))),
        nan(infinity + 1),
        lowest(static_cast<Bits>((kSign | infinity) ^ flip)) {}

  INFINI_OPS_KERNEL_INLINE Key operator()(Bits bits) const {
    const Key value = static_cast<Signed>(bits ^ flip);  // NOLINT(bugprone-signed-char-misuse)
    if (infinity == 0) return value;
    const Key magnitude = value & kMagnitude;
    if (magnitude > infinity) return nan;
    return value < 0 ? -magnitude : magnitude;
  }

  Bits flip;
  /// 0 for integers.
  Key infinity;
  /// Kept, as computing it would cost the sampler a register.
  Key nan;
  Bits lowest;

 private:
  static std::int64_t InfinityOf(DataType dtype) {
    if (dtype == DataType::kFloat16) return 0x7c00;
    if (dtype == DataType::kBFloat16) return 0x7f80;
    if (dtype == DataType::kFloat32) return 0x7f800000;
    return dtype == DataType::kFloat64 ? 0x7ff0000000000000 : 0;
  }
};

struct Largest {
  std::int64_t key;
  std::int64_t position;
};

struct FirstOfLargest {
  INFINI_OPS_KERNEL_INLINE Largest operator()(Largest a, Largest b) const {
    return a.key > b.key || (a.key == b.key && a.position < b.position) ? a : b;
  }
};

/// The whole block calls it, and the whole team gets the result.
template <class T>
INFINI_OPS_KERNEL_INLINE Largest FindLargest(const Team& team, RowView<T> row,
                                             const Ordering<T>& key_of) {
  constexpr int kLanes = Pack<T>::kLanes;
  row.padding = key_of.lowest;
  // If nothing is above the lowest, the first column wins.
  auto best = key_of(key_of.lowest);
  std::int64_t position = 0;
  RowShare<T> x(team, row.AlignedStart(), row.width);
  x.Sweep(row, [&] {
    x.ForEachPack([&](int i, std::int64_t column) {
      int best_lane = -1;
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane) {
        const auto key = key_of(x.packs[i].BitsAt(lane));
        best_lane = key > best ? lane : best_lane;
        best = key > best ? key : best;
      }
      if (best_lane >= 0) position = column + best_lane;
    });
  });
  return team.Reduce(Largest{best, position}, FirstOfLargest{});
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_LARGEST_CUH_
