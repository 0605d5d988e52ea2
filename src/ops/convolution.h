#ifndef INFINI_OPS_OPS_CONVOLUTION_H_
#define INFINI_OPS_OPS_CONVOLUTION_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/layout.h"
#include "infini/ops/operators/conv.h"
#include "infini/ops/operators/convolution.h"
#include "ops/gemm.h"

namespace infini::ops {

inline constexpr int kSpatialAxes = 3;

/// Along a spatial axis, tap t of output x reads element `x * stride + t * dilation - padding` of
/// the input, or 0 if there is none.
struct ConvolutionAxis {
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t padding = 0;
};

/// The tensors have one float dtype. Spatial axes of size 1 have been put in front to make three.
/// A dimension of size 1 has stride 0.
struct ConvolutionProblem {
  Tensor input;   // [B, C, D, H, W]
  Tensor weight;  // [O, C / groups, taps along D, H and W], with at least one tap.
  Tensor out;     // [B, O, ...]
  std::optional<Tensor> bias;
  ConvolutionAxis axes[kSpatialAxes];
  std::int64_t groups;
  /// How many spatial axes the call had.
  int rank;

  bool empty() const { return out.numel() == 0; }
  std::int64_t inputs_per_group() const { return Extent(weight, 1); }
  std::int64_t outputs_per_group() const { return Extent(weight, 0) / groups; }
  std::int64_t taps() const { return Extent(weight, 2) * Extent(weight, 3) * Extent(weight, 4); }
  /// How many products make one output: the K of `Product`.
  std::int64_t depth() const { return inputs_per_group() * taps(); }

  /// Whether an element of the input serves enough outputs to pay for unfolding it.
  bool SuitsGemm() const { return outputs_per_group() > 2 && input.numel() > 0; }
  /// The product that makes `y`, which is `[..., outputs, positions]` and starts at output channel
  /// `first`. `weights` are those outputs', and `unfolded` has a column for each position.
  GemmProblem Product(const Tensor& weights, const Tensor& unfolded, const Tensor& y,
                      std::int64_t first) const;
};

/// The last dimensions of a tensor, as far as one stride steps through them in row-major order.
struct MergedTail {
  MergedTail(const Tensor& tensor, int most_dimensions);

  std::int64_t size = 1;
  std::int64_t stride = 0;
};

ConvolutionProblem Check(const Arguments<Conv1d>& args);
ConvolutionProblem Check(const Arguments<Conv2d>& args);
ConvolutionProblem Check(const Arguments<Conv3d>& args);
ConvolutionProblem Check(const Arguments<Convolution>& args);

/// With as many spatial axes as the input has.
ConvolutionProblem CheckConvolution(const ConvArguments& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CONVOLUTION_H_
