#ifndef INFINI_OPS_BACKENDS_CUDA_GEOMETRY_CUH_
#define INFINI_OPS_BACKENDS_CUDA_GEOMETRY_CUH_

// Where an element-wise kernel finds its operands. It travels as a kernel parameter.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "backends/cuda/device_math.cuh"
#include "core/layout.h"

namespace infini::ops::cuda {

/// Divides by multiplying, where the dividend is below 2^31: a GPU has no integer divider.
class Divisor {
 public:
  Divisor() = default;
  /// The extent of an empty tensor, 0, counts as 1.
  explicit Divisor(std::int64_t value) : value_(std::max<std::int64_t>(value, 1)) {
    while (shift_ < 31 && (std::int64_t{1} << shift_) < value_) ++shift_;
    // 2^(31 + shift) / value, rounded up. The excess adds less than 1 / value to a quotient.
    shift_ += 31;
    multiplier_ = static_cast<std::uint32_t>(DivideRoundingUp(std::int64_t{1} << shift_, value_));
  }

  /// Leaves the quotient in `index`, and returns the remainder.
  template <class Index>
  INFINI_OPS_KERNEL_INLINE Index Split(Index& index) const {
    const Index dividend = index;
    if (sizeof(Index) == sizeof(std::uint32_t) || dividend >> 31 == 0) {
      const std::uint64_t product =
          std::uint64_t{static_cast<std::uint32_t>(dividend)} * multiplier_;
      index = static_cast<Index>(product >> shift_);
    } else {
      index = static_cast<Index>(dividend / value_);
    }
    return dividend - index * static_cast<Index>(value_);
  }

 private:
  std::int64_t value_ = 1;
  std::uint32_t multiplier_ = 0;
  int shift_ = 0;
};

/// Operands that are all contiguous, in packs of `kWidth` elements.
template <int kOperands, int kWidth>
struct FlatGeometry {
  INFINI_OPS_KERNEL_INLINE bool Repeats(int /*operand*/) const { return false; }

  INFINI_OPS_KERNEL_INLINE void Locate(std::int64_t pack,
                                       std::int64_t (&offsets)[kOperands]) const {
    for (std::int64_t& offset : offsets) offset = pack * kWidth;
  }
};

/// Operands of one shape and any strides, whose rows are whole packs of `kWidth` elements.
///
/// Offsets always have 64 bits. An `Index` of 32 makes each of their terms one instruction.
template <int kOperands, int kWidth, class Index = std::int64_t>
class StridedGeometry {
 public:
  using Tensors = std::array<const Tensor*, kOperands>;

  /// Whether `Index` holds the number of packs and every stride.
  static bool Holds(const Tensors& tensors) {
    constexpr std::int64_t kLargest = std::numeric_limits<Index>::max();
    for (const Tensor* tensor : tensors) {
      for (const Tensor::Stride stride : tensor->strides()) {
        if (std::abs(stride) > kLargest) return false;
      }
    }
    return static_cast<std::int64_t>(tensors[0]->numel() / kWidth) <= kLargest;
  }

  explicit StridedGeometry(const Tensors& tensors) {
    const auto rank = static_cast<int>(tensors[0]->ndim());
    for (int level = 0; level < rank; ++level) {
      const int width = level == 0 ? kWidth : 1;
      const bool is_outermost = level > 0 && level == rank - 1;
      Level& place = is_outermost ? outermost_ : level == 0 ? innermost_ : middle_[middle_rank_++];
      place.extent = Divisor(Extent(*tensors[0], -1 - level) / width);
      for (int i = 0; i < kOperands; ++i) {
        place.strides[i] = static_cast<Index>(tensors[i]->stride(-1 - level) * width);
      }
    }
  }

  /// Whether the operand has one value for a whole pack.
  INFINI_OPS_KERNEL_INLINE bool Repeats(int operand) const {
    return kWidth > 1 && innermost_.strides[operand] == 0;
  }

  INFINI_OPS_KERNEL_INLINE void Locate(std::int64_t pack,
                                       std::int64_t (&offsets)[kOperands]) const {
    const auto advance = [&](const Level& level, Index position) {
      for (int i = 0; i < kOperands; ++i) offsets[i] += std::int64_t{position} * level.strides[i];
    };
    for (std::int64_t& offset : offsets) offset = 0;
    auto rest = static_cast<Index>(pack);
    advance(innermost_, innermost_.extent.Split(rest));
#pragma unroll 1
    for (int i = 0; i < middle_rank_; ++i) advance(middle_[i], middle_[i].extent.Split(rest));
    advance(outermost_, rest);
  }

 private:
  struct Level {
    Divisor extent;
    Index strides[kOperands] = {};
  };

  // The two ends are apart, so that rows, the usual case, need no loop.
  Level innermost_;
  Level outermost_;
  int middle_rank_ = 0;
  Level middle_[kMaxRank - 2];
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_GEOMETRY_CUH_
