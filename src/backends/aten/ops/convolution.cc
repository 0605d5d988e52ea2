#include "ops/convolution.h"

#include <ATen/ops/_convolution.h>
#include <ATen/ops/constant_pad_nd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const ConvolutionProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor bias = problem.bias ? Widened(Read(*problem.bias)) : at::Tensor();
    if (problem.input.numel() == 0) {
      return Update(problem.out, [&](at::Tensor& out) {
        problem.bias ? out.copy_(bias.reshape({-1, 1, 1, 1})) : out.zero_();
      });
    }
    // Back ends are at their best with two spatial axes.
    const int first = problem.rank == kSpatialAxes ? 0 : 1;
    const auto read = [&](const Tensor& tensor) {
      return Widened(first == 0 ? Read(tensor) : Read(tensor).squeeze(2));
    };
    std::vector<std::int64_t> stride, dilation, padding, extra;
    for (int axis = first; axis < kSpatialAxes; ++axis) {
      const ConvolutionAxis& along = problem.axes[axis];
      stride.push_back(along.stride);
      dilation.push_back(along.dilation);
      padding.push_back(along.padding);
      // "same" may need one more zero at the end. The last axis comes first in this list.
      const std::int64_t reach = (Extent(problem.out, 2 + axis) - 1) * along.stride +
                                 (Extent(problem.weight, 2 + axis) - 1) * along.dilation;
      const bool lacks = reach >= Extent(problem.input, 2 + axis) + 2 * along.padding;
      extra.insert(extra.begin(), {0, lacks ? 1 : 0});
    }
    const at::Tensor x = read(problem.input);
    const at::Tensor y = at::_convolution(
        std::ranges::max(extra) > 0 ? at::constant_pad_nd(x, extra) : x, read(problem.weight), bias,
        stride, padding, dilation, /*transposed=*/false, std::vector<std::int64_t>(stride.size()),
        problem.groups, /*benchmark=*/false, /*deterministic=*/true, /*cudnn_enabled=*/true,
        launch.allow_tf32);
    Write(problem.out, first == 0 ? y : y.unsqueeze(2));
  });
}

}  // namespace infini::ops::aten
