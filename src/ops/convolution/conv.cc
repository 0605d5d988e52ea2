#include <algorithm>
#include <string>
#include <vector>

#include "core/dispatch.h"
#include "ops/convolution.h"

namespace infini::ops {
namespace {

// So that no product of two of them overflows.
constexpr std::int64_t kLargestSetting = INT32_MAX;

void RequirePerAxis(const char* name, const std::vector<std::int64_t>& values, std::size_t rank,
                    std::int64_t least) {
  const auto fits = [&](std::int64_t value) { return value >= least && value <= kLargestSetting; };
  if (values.size() != rank || !std::ranges::all_of(values, fits)) {
    RefuseValue(name, " is [", Join(values), "]; expected a value from ", least,
                " to 2^31 - 1 for each of ", rank, " spatial axes");
  }
}

void CheckChannels(const ConvArguments& args) {
  const Tensor& weight = args.weight;
  if (args.groups < 1 || Extent(args.input, 1) % args.groups != 0 ||
      Extent(weight, 0) % args.groups != 0) {
    RefuseValue("groups is ", args.groups, "; expected a divisor of input's ", args.input.size(1),
                " channels and of weight's ", weight.size(0), " outputs");
  }
  if (Extent(weight, 1) != Extent(args.input, 1) / args.groups) {
    RefuseValue("weight is ", weight.shape(), "; expected ", Extent(args.input, 1) / args.groups,
                " channels, which is input's divided by groups");
  }
  if (args.bias) {
    RequireSameDtype({"bias", *args.bias}, {"input", args.input});
    RequireShape({"bias", *args.bias}, {weight.size(0)});
  }
}

/// The zeros at both ends together, where the kernel's first and last tap are `reach` apart.
std::int64_t TotalPadding(const ConvArguments& args, std::size_t axis, std::int64_t reach) {
  if (const auto* sizes = std::get_if<std::vector<std::int64_t>>(&args.padding.value)) {
    RequirePerAxis("padding", *sizes, args.stride.size(), 0);
    return 2 * (*sizes)[axis];
  }
  const auto& name = std::get<std::string>(args.padding.value);
  if (name == "valid") return 0;
  if (name != "same") RefuseValue("padding is '", name, "'; expected sizes, 'valid' or 'same'");
  if (args.stride[axis] != 1) {
    RefuseValue("stride is [", Join(args.stride), "]; expected ones, since padding is 'same'");
  }
  return reach;
}

Tensor WithThreeSpatialAxes(const Tensor& tensor) {
  Tensor::Shape shape{tensor.size(0), tensor.size(1)};
  Tensor::Strides strides{tensor.stride(0), tensor.stride(1)};
  for (Tensor::Index axis = -kSpatialAxes; axis < 0; ++axis) {
    const bool exists = axis >= 2 - std::ssize(tensor.shape());
    shape.push_back(exists ? tensor.size(axis) : 1);
    strides.push_back(exists ? tensor.stride(axis) : 0);
  }
  return BroadcastTo(tensor.View(shape, strides), shape);
}

ConvolutionProblem CheckConvolutionOfRank(const ConvArguments& args, std::size_t rank) {
  RequireRank({"input", args.input}, 2 + rank);
  return CheckConvolution(args);
}

}  // namespace

ConvolutionProblem CheckConvolution(const ConvArguments& args) {
  const Tensor& input = args.input;
  RequireFloat({"input", input});
  if (input.ndim() < 3 || input.ndim() > 2 + kSpatialAxes) {
    RefuseValue("input is ", input.shape(), "; expected [B, C] and 1 to 3 spatial axes");
  }
  const std::size_t rank = input.ndim() - 2;
  RequireSameDtype({"weight", args.weight}, {"input", input});
  RequireRank({"weight", args.weight}, input.ndim());
  CheckChannels(args);
  RequirePerAxis("stride", args.stride, rank, 1);
  RequirePerAxis("dilation", args.dilation, rank, 1);

  ConvolutionProblem problem{};
  Tensor::Shape shape{input.size(0), args.weight.size(0)};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto taps = static_cast<std::int64_t>(args.weight.shape()[2 + axis]);
    if (taps < 1 || taps > kLargestSetting) {
      RefuseValue("weight is ", args.weight.shape(), "; expected spatial sizes of 1 to 2^31 - 1");
    }
    const std::int64_t reach = args.dilation[axis] * (taps - 1);
    const std::int64_t padding = TotalPadding(args, axis, reach);
    const std::int64_t room =
        static_cast<std::int64_t>(input.shape()[2 + axis]) + (padding - reach);
    if (room < 1) {
      RefuseValue("input is ", input.shape(), " and weight is ", args.weight.shape(),
                  "; the dilated kernel must fit in the padded input");
    }
    shape.push_back(DivideRoundingUp(room, args.stride[axis]));
    problem.axes[kSpatialAxes - rank + axis] = {args.stride[axis], args.dilation[axis],
                                                padding / 2};
  }
  RequireSameDtype({"out", args.out}, {"input", input});
  RequireShape({"out", args.out}, shape);

  problem.input = WithThreeSpatialAxes(input);
  problem.weight = WithThreeSpatialAxes(args.weight);
  problem.out = WithThreeSpatialAxes(args.out);
  if (args.bias) problem.bias = BroadcastTo(*args.bias, args.bias->shape());
  problem.groups = args.groups;
  problem.rank = static_cast<int>(rank);
  return problem;
}

ConvolutionProblem Check(const Arguments<Conv1d>& args) { return CheckConvolutionOfRank(args, 1); }
ConvolutionProblem Check(const Arguments<Conv2d>& args) { return CheckConvolutionOfRank(args, 2); }
ConvolutionProblem Check(const Arguments<Conv3d>& args) { return CheckConvolutionOfRank(args, 3); }

template struct detail::Dispatcher<Conv1d>;
template struct detail::Dispatcher<Conv2d>;
template struct detail::Dispatcher<Conv3d>;

}  // namespace infini::ops
