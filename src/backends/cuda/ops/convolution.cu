// A convolution as products in the vendor's BLAS, with a bounded piece of the unfolded input at a
// time. Where a group has few outputs, a thread sums each output itself instead.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>

#include "backends/common/workspace.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/gemm/product.h"
#include "ops/convolution.h"

namespace infini::ops::cuda {
namespace {

/// Which element of a channel each tap of each output reads. Both are counted row-major.
class Window {
 public:
  explicit Window(const ConvolutionProblem& problem) {
    for (int axis = 0; axis < kSpatialAxes; ++axis) {
      axes_[axis] = {problem.axes[axis], Divisor(Extent(problem.out, 2 + axis)),
                     Divisor(Extent(problem.weight, 2 + axis)), Extent(problem.input, 2 + axis),
                     problem.input.stride(2 + axis)};
    }
  }

  /// Adds that element's offset to `offset`. False for padding.
  INFINI_OPS_KERNEL_INLINE bool Locate(std::int64_t position, std::int64_t tap,
                                       std::int64_t& offset) const {
#pragma unroll
    for (int i = kSpatialAxes - 1; i >= 0; --i) {
      const Axis& axis = axes_[i];
      const std::int64_t at = axis.outputs.Split(position) * axis.along.stride +
                              axis.taps.Split(tap) * axis.along.dilation - axis.along.padding;
      if (at < 0 || at >= axis.size) return false;
      offset += at * axis.stride;
    }
    return true;
  }

 private:
  struct Axis {
    ConvolutionAxis along;
    Divisor outputs;
    Divisor taps;
    std::int64_t size;
    std::int64_t stride;
  };

  Axis axes_[kSpatialAxes];
};

/// A tensor of `[outer, channels, ...]`.
template <class T>
struct Channels {
  explicit Channels(const Tensor& tensor)
      : data(tensor.data_as<T>()), outer_stride(tensor.stride(0)), stride(tensor.stride(1)) {}

  INFINI_OPS_KERNEL_INLINE std::int64_t OffsetOf(std::int64_t outer, std::int64_t channel) const {
    return outer * outer_stride + channel * stride;
  }

  T* data;
  std::int64_t outer_stride;
  std::int64_t stride;
};

/// The contiguous `[images, channels, taps, columns]` that the positions from `first` on read.
struct Unfolding {
  std::int64_t count;
  std::int64_t first;
  Divisor channels;
  Divisor taps;
  Divisor columns;
};

template <class Bits>
__global__ void __launch_bounds__(kBlockThreads)
    UnfoldKernel(Channels<Bits> input, Bits* unfolded, Unfolding unfolding, Window window) {
  for (std::int64_t i = FirstItem(); i < unfolding.count; i += GridThreads()) {
    std::int64_t rest = i;
    const std::int64_t position = unfolding.first + unfolding.columns.Split(rest);
    const std::int64_t tap = unfolding.taps.Split(rest);
    const std::int64_t channel = unfolding.channels.Split(rest);
    std::int64_t offset = input.OffsetOf(rest, channel);
    unfolded[i] = window.Locate(position, tap, offset) ? input.data[offset] : 0;
  }
}

/// For an `out` with evenly spaced positions, and a `weight` with evenly spaced taps.
struct DirectSums {
  std::int64_t count;
  std::int64_t inputs_per_group;
  std::int64_t taps;
  std::int64_t tap_stride;
  std::int64_t position_stride;
  std::int64_t bias_stride;
  Divisor outputs;
  Divisor outputs_per_group;
  Divisor positions;
};

template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    DirectKernel(Channels<Native<T>> input, Channels<Native<T>> weight, const Native<T>* bias,
                 Channels<Native<T>> out, DirectSums sums, Window window) {
  for (std::int64_t i = FirstItem(); i < sums.count; i += GridThreads()) {
    std::int64_t image = i;
    const std::int64_t position = sums.positions.Split(image);
    const std::int64_t output = sums.outputs.Split(image);
    std::int64_t group = output;
    sums.outputs_per_group.Split(group);
    ComputeType<T> sum = bias ? Widen<T>(bias[output * sums.bias_stride]) : 0;
    for (std::int64_t tap = 0; tap < sums.taps; ++tap) {
      std::int64_t offset = input.OffsetOf(image, group * sums.inputs_per_group);
      if (!window.Locate(position, tap, offset)) continue;
      for (std::int64_t c = 0; c < sums.inputs_per_group; ++c) {
        sum = DeviceMath<ComputeType<T>>::Fma(
            Widen<T>(weight.data[weight.OffsetOf(output, c) + tap * sums.tap_stride]),
            Widen<T>(input.data[offset + c * input.stride]), sum);
      }
    }
    out.data[out.OffsetOf(image, output) + position * sums.position_stride] = Narrow<T>(sum);
  }
}

void SumDirectly(const ConvolutionProblem& problem, void* stream) {
  const Tensor& out = problem.out;
  const MergedTail positions(out, kSpatialAxes);
  const DirectSums sums{static_cast<std::int64_t>(out.numel()),
                        problem.inputs_per_group(),
                        problem.taps(),
                        MergedTail(problem.weight, kSpatialAxes).stride,
                        positions.stride,
                        problem.bias ? problem.bias->stride(0) : 0,
                        Divisor(Extent(out, 1)),
                        Divisor(problem.outputs_per_group()),
                        Divisor(positions.size)};
  VisitType(FloatTypesOfDevice{}, out.dtype(), [&](auto element) {
    using T = decltype(element);
    using Operand = Channels<Native<T>>;
    Launch(DirectKernel<T>, DivideRoundingUp(sums.count, kBlockThreads), stream,
           Operand(problem.input), Operand(problem.weight),
           problem.bias ? problem.bias->data_as<Native<T>>() : nullptr, Operand(out), sums,
           Window(problem));
  });
}

/// `images` starts with the first image, and `unfolded` is `[images, groups, depth, columns]`.
void Unfold(const ConvolutionProblem& problem, const Tensor& images, std::int64_t first_position,
            const Tensor& unfolded, void* stream) {
  const Unfolding unfolding{static_cast<std::int64_t>(unfolded.numel()), first_position,
                            Divisor(Extent(images, 1)), Divisor(problem.taps()),
                            Divisor(Extent(unfolded, 3))};
  using Types = DataTypeList<DataType::kUInt16, DataType::kUInt32>;
  VisitType(Types{}, UnsignedLike(images.dtype()), [&](auto bits) {
    using Bits = decltype(bits);
    Launch(UnfoldKernel<Bits>, DivideRoundingUp(unfolding.count, kBlockThreads), stream,
           Channels<Bits>(images), unfolded.data_as<Bits>(), unfolding, Window(problem));
  });
}

void MultiplyUnfolded(const ConvolutionProblem& problem, accelerator::Workspace& workspace) {
  constexpr std::int64_t kMostUnfoldedBytes = std::int64_t{32} << 20;
  const auto& [input, weight, out] = std::tie(problem.input, problem.weight, problem.out);
  const std::int64_t groups = problem.groups;
  const std::int64_t rows = problem.outputs_per_group();
  const MergedTail depth(weight, 1 + kSpatialAxes);
  const MergedTail positions(out, kSpatialAxes);
  const std::int64_t room =
      std::max<std::int64_t>(kMostUnfoldedBytes / ElementBytes(input) / depth.size / groups, 1);
  const std::int64_t most_images = std::max<std::int64_t>(room / positions.size, 1);

  for (std::int64_t image = 0; image < Extent(out, 0); image += most_images) {
    const std::int64_t images = std::min(most_images, Extent(out, 0) - image);
    for (std::int64_t left = 0; left < positions.size; left += room) {
      const std::int64_t columns = std::min(room, positions.size - left);
      const accelerator::Workspace::Scope scope(workspace);
      const Tensor unfolded =
          workspace.TakeTensor({images, groups, depth.size, columns}, input.dtype());
      Unfold(problem, input.View(input.shape(), input.strides(), image * input.stride(0)), left,
             unfolded, workspace.stream());
      GemmProblem product = problem.Product(
          weight.View({images, groups, rows, depth.size},
                      {0, rows * weight.stride(0), weight.stride(0), depth.stride}),
          unfolded,
          out.View({images, groups, rows, columns},
                   {out.stride(0), rows * out.stride(1), out.stride(1), positions.stride},
                   image * out.stride(0) + left * positions.stride),
          0);
      MergeDimensions({&product.y, &product.a, &product.b, &product.c}, 2);
      MultiplyFloats(product, {AccumulateWithBlas, nullptr}, workspace);
    }
  }
}

}  // namespace

template <>
bool NeedsFloat64(const ConvolutionProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const ConvolutionProblem& problem, const Handle& handle) {
  accelerator::Workspace workspace(problem.out.device(), handle);
  const auto& [weight, out] = std::tie(problem.weight, problem.out);
  const std::int64_t depth = problem.depth();
  ConvolutionProblem even = problem;
  if (weight.numel() > 0 && MergedTail(weight, 1 + kSpatialAxes).size != depth) {
    even.weight = workspace.TakeTensor(weight.shape(), weight.dtype());
    Convert(weight, even.weight, workspace.stream());
  }
  const std::int64_t positions = Extent(out, 2) * Extent(out, 3) * Extent(out, 4);
  const bool stages_out = MergedTail(out, kSpatialAxes).size != positions;
  if (stages_out) even.out = workspace.TakeTensor(out.shape(), out.dtype());

  // Few vendors' BLAS is known to take float64.
  const bool suits_blas =
      problem.SuitsGemm() && out.dtype() != DataType::kFloat64 &&
      std::max(depth, Extent(out, 1)) <= std::numeric_limits<Vendor::BlasInt>::max();
  suits_blas ? MultiplyUnfolded(even, workspace) : SumDirectly(even, workspace.stream());
  if (stages_out) Convert(even.out, out, workspace.stream());
}

}  // namespace infini::ops::cuda
