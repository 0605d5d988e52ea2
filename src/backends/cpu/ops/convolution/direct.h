#ifndef INFINI_OPS_BACKENDS_CPU_OPS_CONVOLUTION_DIRECT_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_CONVOLUTION_DIRECT_H_

// For groups with few outputs, as in a depthwise convolution. A row of the input is widened and
// padded once, and each tap then adds a multiple of it to a row of the output.

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/cpu/simd/passes.h"
#include "backends/cpu/threads.h"
#include "ops/convolution.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class T>
class DirectConvolution {
  using C = ComputeType<T>;
  /// The outputs whose sums wait in L1 together.
  static constexpr std::int64_t kPiece = 1024;
  static constexpr std::int64_t kStep = kLanes<T>;
  /// Their weights stay in registers.
  static constexpr std::int64_t kTapsAtOnce = 4;

 public:
  explicit DirectConvolution(const ConvolutionProblem& problem)
      : problem_(problem),
        across_(problem.axes[2]),
        inputs_(problem.input.numel() > 0 ? problem.inputs_per_group() : 0),
        near_taps_((Extent(problem.weight, 4) - 1) * across_.dilation <= kPiece
                       ? Extent(problem.weight, 4)
                       : 1) {}

  void Run() const {
    const Tensor& out = problem_.out;
    const std::int64_t width = RoundUp(Extent(out, 4), kStep);
    const std::int64_t pieces = DivideRoundingUp(width, kPiece);
    const std::int64_t rows = static_cast<std::int64_t>(out.numel()) / Extent(out, 4);
    const double work =
        static_cast<double>(rows * width) * static_cast<double>(inputs_ * problem_.taps() + 1);
    const std::int64_t piece = std::min(kPiece, Extent(out, 4));
    const ScratchParts parts({BytesOf<C>(piece + kStep), BytesOf<C>(SpanOf(piece) + kStep)});
    const Scratch scratch(parts.bytes(), ThreadsFor(work, grain::kArithmetic, rows * pieces));
    ParallelFor(rows * pieces, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
      const auto [sums, padded] = parts.In(memory);
      // An odometer, since divisions would take longer than a short row.
      const std::int64_t sizes[] = {Extent(out, 0), problem_.groups, problem_.outputs_per_group(),
                                    Extent(out, 2), Extent(out, 3),  pieces};
      std::int64_t at[6];
      for (std::int64_t i = 5, rest = begin; i >= 0; rest /= sizes[i--]) at[i] = rest % sizes[i];
      for (std::int64_t task = begin; task < end; ++task) {
        RunPiece({at[0], at[1] * sizes[2] + at[2], at[3], at[4]}, at[1], at[5] * kPiece,
                 static_cast<C*>(sums), static_cast<C*>(padded));
        for (int i = 5; ++at[i] == sizes[i] && i > 0; --i) at[i] = 0;
      }
    });
  }

 private:
  /// The place of a row in the first four dimensions.
  using Row = std::array<std::int64_t, 4>;

  INFINI_OPS_SIMD_INLINE static T* StartOf(const Tensor& tensor, const Row& row) {
    std::int64_t offset = 0;
    INFINI_OPS_UNROLL for (int i = 0; i < 4; ++i) offset += row[i] * tensor.stride(i);
    return tensor.data_as<T>() + offset;
  }

  /// How many elements of a padded row that many outputs read.
  std::int64_t SpanOf(std::int64_t count) const {
    return (count - 1) * across_.stride + (near_taps_ - 1) * across_.dilation + 1;
  }

  std::int64_t InputPlace(int axis, std::int64_t output, std::int64_t tap) const {
    const ConvolutionAxis& along = problem_.axes[axis];
    return output * along.stride + tap * along.dilation - along.padding;
  }

  INFINI_OPS_SIMD_INLINE void RunPiece(const Row& row, std::int64_t group, std::int64_t left,
                                       C* sums, C* padded) const {
    const Tensor& input = problem_.input;
    const Tensor& weight = problem_.weight;
    const std::int64_t count = std::min(kPiece, Extent(problem_.out, 4) - left);
    const auto& bias = problem_.bias;
    const auto start = Splat<C>(bias ? ValueOf(bias->data_as<T>()[row[1] * bias->stride(0)]) : 0);
    for (std::int64_t x = 0; x < count; x += kStep) Store(sums + x, start);

    for (std::int64_t c = 0; c < inputs_; ++c) {
      for (std::int64_t d = 0; d < Extent(weight, 2); ++d) {
        const std::int64_t z = InputPlace(0, row[2], d);
        if (z < 0 || z >= Extent(input, 2)) continue;
        for (std::int64_t h = 0; h < Extent(weight, 3); ++h) {
          const std::int64_t y = InputPlace(1, row[3], h);
          if (y < 0 || y >= Extent(input, 3)) continue;
          const T* const from = StartOf(input, {row[0], group * inputs_ + c, z, y});
          const T* const weights = StartOf(weight, {row[1], c, d, h});
          for (std::int64_t tap = 0; tap < Extent(weight, 4); tap += near_taps_) {
            Pad(from, InputPlace(2, left, tap), SpanOf(count), padded);
            AddTaps(padded, weights + tap * weight.stride(4), count, sums);
          }
        }
      }
    }
    Write(sums, count, StartOf(problem_.out, row) + left * problem_.out.stride(4));
  }

  /// Copies `span` elements of a row from `first` on, with zeros for those that it lacks.
  INFINI_OPS_SIMD_INLINE void Pad(const T* row, std::int64_t first, std::int64_t span,
                                  C* to) const {
    const std::int64_t step = problem_.input.stride(4);
    const std::int64_t begin = std::clamp<std::int64_t>(-first, 0, span);
    const std::int64_t end = std::clamp(Extent(problem_.input, 4) - first, begin, span);
    const auto zero = [&](std::int64_t from, std::int64_t until) INFINI_OPS_INLINE_LAMBDA {
      // Or the loop would become a call of memset.
      for (; from < until; from += kStep) Store(to + from, InRegister(Wide<T>{}));
    };
    zero(0, begin);
    std::int64_t x = begin;
    if (step == 1) {
      for (; x + kStep <= end; x += kStep) Store(to + x, InRegister(Load(row + (first + x))));
    }
    for (; x < end; x += kStep) {
      const T* const from = row + (first + x) * step;
      Store(to + x, step == 1 ? Load(from, end - x) : Gather(from, end - x, step));
    }
    zero(x, span);
  }

  INFINI_OPS_SIMD_INLINE void AddTaps(const C* padded, const T* weights, std::int64_t count,
                                      C* sums) const {
    const std::int64_t stride = across_.stride;
    const std::int64_t dilation = across_.dilation;
    const std::int64_t taps = near_taps_;
    const std::int64_t weight_step = problem_.weight.stride(4);
    for (std::int64_t tap = 0; tap < taps; tap += kTapsAtOnce) {
      const std::int64_t left = std::min(taps - tap, kTapsAtOnce);
      Wide<T> factors[kTapsAtOnce];
      INFINI_OPS_UNROLL for (int i = 0; i < kTapsAtOnce; ++i) {
        factors[i] = Splat<C>(i < left ? ValueOf(weights[(tap + i) * weight_step]) : 0);
      }
      const auto add = [&](const auto& read) INFINI_OPS_INLINE_LAMBDA {
        for (std::int64_t x = 0; x < count; x += kStep) {
          Wide<T> sum = Load(sums + x);
          INFINI_OPS_UNROLL for (int i = 0; i < kTapsAtOnce; ++i) {
            if (i < left) sum = Fma(factors[i], read(padded + (tap + i) * dilation, x), sum);
          }
          Store(sums + x, sum);
        }
      };
      if (stride == 1) {
        add([](const C* from, std::int64_t x) INFINI_OPS_INLINE_LAMBDA { return Load(from + x); });
      } else {
        add([=](const C* from, std::int64_t x) {
          return Gather(from + x * stride, count - x, stride);
        });
      }
    }
  }

  INFINI_OPS_SIMD_INLINE void Write(const C* sums, std::int64_t count, T* to) const {
    const std::int64_t step = problem_.out.stride(4);
    if (step != 1 || count < kStep) {
      for (std::int64_t x = 0; x < count; x += kStep) {
        Scatter(to + x * step, Load(sums + x), count - x, step);
      }
      return;
    }
    // The last vector overlaps the one before, which is faster than storing part of one.
    const std::int64_t last = count - kStep;
    for (std::int64_t x = 0; x < last; x += kStep) Store(to + x, InRegister(Load(sums + x)));
    Store(to + last, Load(sums + last));
  }

  const ConvolutionProblem& problem_;
  ConvolutionAxis across_;
  std::int64_t inputs_;
  /// How many taps share one padded copy: a row of the kernel, unless they lie far apart.
  std::int64_t near_taps_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_CONVOLUTION_DIRECT_H_
