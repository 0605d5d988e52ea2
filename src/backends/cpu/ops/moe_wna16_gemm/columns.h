#ifndef INFINI_OPS_BACKENDS_CPU_OPS_MOE_WNA16_GEMM_COLUMNS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_MOE_WNA16_GEMM_COLUMNS_H_

// Decodes an expert's weights where they lie: they come anew with each call, and a repack would
// cost more than a few rows' product.
//
// A *span* is the codes of as many bytes as a vector has lanes. With 4 bits its low nibbles make
// one vector and its high nibbles the next, so activations are put in that order too.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/simd/rows.h"
#include "ops/moe_wna16_gemm.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Some columns of one expert, with their scales and zeros in scratch.
template <int kBits>
class CodedColumns {
 public:
  static constexpr int kPerByte = 8 / kBits;
  static constexpr std::int64_t kSpan = kLanes<float> * kPerByte;
  /// How many are decoded together.
  static constexpr int kTogether = 4;

  /// Where value `k` of a row goes.
  static std::uint64_t PlaceOf(std::uint64_t k) {
    const std::uint64_t in_span = k % kSpan;
    return k - in_span + in_span % kPerByte * kLanes<float> + in_span / kPerByte;
  }

  static std::int64_t ScratchBytes(const RoutedProductProblem& problem, std::int64_t count) {
    return BytesOf<float, std::int32_t>(count * Extent(problem.scales, 2));
  }

  CodedColumns(const RoutedProductProblem& problem, std::int64_t expert, std::int64_t first,
               std::int64_t count, void* scratch)
      : codes_(RowStart<const std::uint8_t>(problem.codes, expert * problem.n() + first)),
        pitch_(problem.codes.stride(1)),
        stride_(problem.codes.stride(2)),
        count_(count),
        k_(problem.k()),
        groups_(Extent(problem.scales, 2)),
        group_size_(problem.group_size()),
        scales_(static_cast<float*>(scratch)),
        zeros_(reinterpret_cast<std::int32_t*>(scales_ + count * groups_)) {
    for (std::int64_t j = 0; j < count; ++j) {
      float* const scales = scales_ + j * groups_;
      const float* const widened = ReadAs(problem.scales, expert * problem.n() + first + j, scales);
      if (widened != scales) std::copy_n(widened, groups_, scales);
      ReadZeros(problem, expert, first + j, zeros_ + j * groups_);
    }
  }

  /// Whether `ForEachVector` can be used.
  bool HasWholeSpans() const { return stride_ == 1 && group_size_ % kSpan == 0; }

  /// Calls `visit(j, place, weights)` for the vectors from `begin` to `end`, in order, of each
  /// column `left + j`. The last column stands in for any past it.
  template <class Visit>
  INFINI_OPS_SIMD_INLINE void ForEachVector(std::int64_t left, std::int64_t begin, std::int64_t end,
                                            const Visit& visit) const {
    std::int64_t columns[kTogether];
    const std::uint8_t* codes[kTogether];
    INFINI_OPS_UNROLL for (int j = 0; j < kTogether; ++j) {
      columns[j] = std::min(left + j, count_ - 1);
      codes[j] = codes_ + columns[j] * pitch_;
    }
    for (std::int64_t group = begin / group_size_; begin < end; ++group) {
      Floats scales[kTogether];
      Ints zeros[kTogether];
      INFINI_OPS_UNROLL for (int j = 0; j < kTogether; ++j) {
        scales[j] = Splat(scales_[columns[j] * groups_ + group]);
        zeros[j] = Splat(zeros_[columns[j] * groups_ + group]);
        Prefetch<2>(codes[j], kTogether * pitch_ + begin / kPerByte);
      }
      for (const std::int64_t stop = std::min(end, (group + 1) * group_size_); begin < stop;
           begin += kSpan) {
        INFINI_OPS_UNROLL for (int j = 0; j < kTogether; ++j) {
          const auto bytes = BitCast<Ints>(ZeroExtendBytes(codes[j] + (begin >> (kPerByte - 1))));
          INFINI_OPS_UNROLL for (int part = 0; part < kPerByte; ++part) {
            const Ints levels = (kBits == 8  ? bytes
                                 : part == 0 ? bytes & 15
                                             : bytes >> 4) -
                                zeros[j];
            visit(j, begin + part * kLanes<float>,
                  __builtin_convertvector(levels, Floats) * scales[j]);
          }
        }
      }
    }
  }

  /// Writes those vectors, with zeros past K, a row of `pitch` for each column.
  void Decode(std::int64_t left, std::int64_t begin, std::int64_t end, float* to,
              std::int64_t pitch) const {
    if (HasWholeSpans()) {
      return ForEachVector(left, begin, end,
                           [=](int j, std::int64_t place, Floats weights) INFINI_OPS_INLINE_LAMBDA {
                             Store(to + j * pitch + (place - begin), weights);
                           });
    }
    for (int j = 0; j < kTogether; ++j, to += pitch) {
      std::fill_n(to, end - begin, 0.0F);
      if (left + j < count_) DecodeOneByOne(left + j, begin, std::min(end, k_), to);
    }
  }

 private:
  using Ints = Vector<std::int32_t>;

  static int Field(std::uint8_t byte, std::uint64_t index) {
    return byte >> index % kPerByte * kBits & ((1 << kBits) - 1);
  }

  void ReadZeros(const RoutedProductProblem& problem, std::int64_t expert, std::int64_t column,
                 std::int32_t* to) const {
    if (!problem.zeros) {
      std::fill_n(to, groups_, 1 << (kBits - 1));
      return;
    }
    const Tensor& zeros = *problem.zeros;
    const auto* const bytes =
        RowStart<const std::uint8_t>(zeros, expert * Extent(zeros, 1) + column / kPerByte);
    const std::int64_t stride = zeros.stride(2);
    for (std::int64_t group = 0; group < groups_; ++group) {
      to[group] = Field(bytes[group * stride], column);
    }
  }

  void DecodeOneByOne(std::int64_t column, std::int64_t begin, std::int64_t end, float* to) const {
    const std::uint8_t* const codes = codes_ + column * pitch_;
    for (std::int64_t k = begin, group = begin / group_size_; k < end; ++group) {
      const float scale = scales_[column * groups_ + group];
      const std::int32_t zero = zeros_[column * groups_ + group];
      for (const std::int64_t stop = std::min(end, (group + 1) * group_size_); k < stop; ++k) {
        const int level = Field(codes[(k >> (kPerByte - 1)) * stride_], k) - zero;
        to[PlaceOf(k - begin)] = static_cast<float>(level) * scale;
      }
    }
  }

  const std::uint8_t* codes_;
  std::int64_t pitch_;
  std::int64_t stride_;
  std::int64_t count_;
  std::int64_t k_;
  std::int64_t groups_;
  std::int64_t group_size_;
  float* scales_;
  std::int32_t* zeros_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_MOE_WNA16_GEMM_COLUMNS_H_
