#ifndef INFINI_OPS_BACKENDS_CPU_OPS_CONVOLUTION_UNFOLD_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_CONVOLUTION_UNFOLD_H_

// Writes part of a convolution's input straight into Gemm's panels of B: a column for each position
// of the output, and a row for each channel and tap.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "backends/cpu/ops/gemm/float_pack.h"
#include "backends/cpu/simd/simd.h"
#include "ops/convolution.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Moves a vector of columns at a time. `Bits` is the unsigned type of an element's size.
template <class Bits, int kCount>
class Unfolder {
  using Lanes = typename VectorOf<Bits, kCount * sizeof(Bits)>::Type;

 public:
  /// `image` is the first channel of one group of one batch.
  Unfolder(const ConvolutionProblem& problem, const void* image, const FloatPanels& panels)
      : problem_(problem), image_(static_cast<const Bits*>(image)), panels_(panels) {
    const Tensor& input = problem.input;
    const MergedTail plane(input, kSpatialAxes);
    const bool is_dense = plane.size == Extent(input, 2) * Extent(input, 3) * Extent(input, 4);
    dense_size_ = is_dense && plane.stride == 1 ? plane.size : 0;
  }

  /// The panels' first column is that position, counted row-major.
  void Fill(std::int64_t position) const {
    for (std::int64_t column = 0; column < padded_columns_; column += kCount) {
      FillVector(position + column, column);
    }
  }

 private:
  /// What the lanes read at one tap, in every channel.
  struct Reads {
    Lanes is_inside;  // All ones or all zeros.
    std::int64_t offsets[kCount];
  };

  void FillVector(std::int64_t position, std::int64_t column) const {
    std::int64_t origins[kSpatialAxes][kCount];
    Reads all{};
    for (int lane = 0; lane < kCount; ++lane) {
      all.is_inside[lane] = column + lane < panels_.n ? ~Bits{0} : 0;
      std::int64_t rest = position + lane;
      for (int axis = kSpatialAxes - 1; axis >= 0; --axis) {
        const std::int64_t size = Extent(problem_.out, 2 + axis);
        const std::int64_t quotient = rest < size ? 0 : rest / size;
        origins[axis][lane] =
            (rest - quotient * size) * problem_.axes[axis].stride - problem_.axes[axis].padding;
        rest = quotient;
      }
    }
    const auto along = [&](Reads reads, int axis, std::int64_t tap) INFINI_OPS_INLINE_LAMBDA {
      const std::int64_t shift = tap * problem_.axes[axis].dilation;
      const std::int64_t stride = problem_.input.stride(2 + axis);
      const std::size_t size = problem_.input.size(2 + axis);
      Lanes is_inside;
      INFINI_OPS_UNROLL for (int lane = 0; lane < kCount; ++lane) {
        const std::int64_t at = origins[axis][lane] + shift;
        const bool exists = static_cast<std::size_t>(at) < size;
        is_inside[lane] = exists ? ~Bits{0} : 0;
        reads.offsets[lane] += exists ? at * stride : 0;
      }
      reads.is_inside &= is_inside;
      return reads;
    };
    const std::int64_t taps = Extent(problem_.weight, 4);
    // If so, the taps of a row of the kernel differ only by a shift. Lanes past the last column
    // count too, since they are read before they are masked.
    const bool is_clear_of_edges = std::ranges::all_of(origins[2], [&](std::int64_t origin) {
      return origin >= 0 &&
             origin + (taps - 1) * problem_.axes[2].dilation < Extent(problem_.input, 4);
    });
    std::int64_t tap = 0;
    for (std::int64_t d = 0; d < Extent(problem_.weight, 2); ++d) {
      const Reads in_depth = along(all, 0, d);
      for (std::int64_t h = 0; h < Extent(problem_.weight, 3); ++h) {
        const Reads in_height = along(in_depth, 1, h);
        for (std::int64_t w = 0; w < taps;) {
          const Reads reads = along(in_height, 2, w);
          const std::int64_t start = StartOfOneLoad(reads);
          const std::int64_t count = start < 0 && is_clear_of_edges ? taps - w : 1;
          start < 0 ? GatherTaps(reads, tap, count, column) : LoadTap(reads, start, tap, column);
          w += count;
          tap += count;
        }
      }
    }
  }

  /// Where one load starts that serves all lanes inside the input, and touches nothing else than
  /// the input. Negative if there is none.
  std::int64_t StartOfOneLoad(const Reads& reads) const {
    int first = 0;
    while (first < kCount - 1 && !reads.is_inside[first]) ++first;
    const std::int64_t start = reads.is_inside[first] ? reads.offsets[first] - first : 0;
    const bool may_skip = start + kCount <= dense_size_;
    for (int lane = 0; lane < kCount; ++lane) {
      if (reads.is_inside[lane] ? reads.offsets[lane] != start + lane : !may_skip) return -1;
    }
    return start;
  }

  INFINI_OPS_SIMD_INLINE void LoadTap(const Reads& reads, std::int64_t start, std::int64_t tap,
                                      std::int64_t column) const {
    const Lanes is_inside = reads.is_inside;
    ForEachChannel(tap, column, [=](const Bits* channel) INFINI_OPS_INLINE_LAMBDA {
      Lanes lanes;
      std::memcpy(&lanes, channel + start, sizeof(lanes));
      return lanes & is_inside;
    });
  }

  /// `reads` are those of the first of `count` taps in a row.
  void GatherTaps(const Reads reads, std::int64_t tap, std::int64_t count,
                  std::int64_t column) const {
    const std::int64_t step = problem_.axes[2].dilation * problem_.input.stride(4);
    for (std::int64_t i = 0; i < count; ++i) {
      ForEachChannel(tap + i, column, [&](const Bits* channel) INFINI_OPS_INLINE_LAMBDA {
        const Bits* const shifted = channel + i * step;
        return [&]<int... kLane>(std::integer_sequence<int, kLane...>) INFINI_OPS_INLINE_LAMBDA {
          return Lanes{shifted[reads.offsets[kLane]]...} & reads.is_inside;
        }(std::make_integer_sequence<int, kCount>{});
      });
    }
  }

  template <class Read>
  INFINI_OPS_SIMD_INLINE void ForEachChannel(std::int64_t tap, std::int64_t column,
                                             const Read& read) const {
    const std::int64_t taps = taps_;
    const std::int64_t channel_stride = problem_.input.stride(1);
    std::int64_t channel = 0;
    for (std::int64_t front = 0, row = tap; row < panels_.k; front += panels_.kc) {
      const std::int64_t depth = std::min(panels_.kc, panels_.k - front);
      const std::int64_t within = column % kWidth;
      Bits* const panel = static_cast<Bits*>(panels_.memory.get()) +
                          (front * padded_columns_ + (column - within) * depth + within);
      for (; row < front + depth; row += taps, channel += channel_stride) {
        const Lanes lanes = read(image_ + channel);
        std::memcpy(panel + (row - front) * kWidth, &lanes, sizeof(lanes));
      }
    }
  }

  static constexpr std::int64_t kWidth = std::int64_t{kCount} * TraitsOf(kIsa).nr_vectors;

  const ConvolutionProblem& problem_;
  const Bits* image_;
  const FloatPanels& panels_;
  std::int64_t taps_ = problem_.taps();
  std::int64_t padded_columns_ = RoundUp(panels_.n, kWidth);
  /// How many elements a channel has, if they are adjacent; else 0.
  std::int64_t dense_size_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_CONVOLUTION_UNFOLD_H_
