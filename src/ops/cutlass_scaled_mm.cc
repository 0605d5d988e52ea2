#include "ops/cutlass_scaled_mm.h"

#include "core/dispatch.h"

namespace infini::ops {
namespace {

/// Returns a scale for each position along `axis` of `out`.
Tensor CheckScalesAlong(NamedTensor argument, const Tensor& out, Tensor::Index axis) {
  const Tensor& scales = argument.tensor;
  RequireDtype(argument, DataType::kFloat32);
  const std::size_t count = out.size(axis);
  if (scales.numel() == 1) return scales.View({count}, {0});
  if (scales.shape() == Tensor::Shape{count}) return scales;
  Tensor::Shape shape{1, 1};
  shape[axis] = count;
  if (scales.shape() != shape) {
    RefuseValue(argument.name, " is ", scales.shape(), "; expected one element, or ", shape);
  }
  return scales.View({count}, {scales.stride(axis)});
}

}  // namespace

ScaledProductProblem Check(const Arguments<CutlassScaledMm>& args) {
  for (const NamedTensor operand : {NamedTensor{"a", args.a}, NamedTensor{"b", args.b}}) {
    RequireDtype(operand, DataType::kInt8);
    RequireRank(operand, 2);
  }
  if (args.a.size(1) != args.b.size(0)) {
    RefuseValue("a is ", args.a.shape(), " and b is ", args.b.shape(),
                "; the inner sizes must match");
  }
  if (Extent(args.a, 1) > ScaledProductProblem::kLargestK) {
    RefuseValue("a is ", args.a.shape(), "; expected at most ", ScaledProductProblem::kLargestK,
                " columns, so that a sum fits int32");
  }
  RequireModelDtype({"out", args.out});
  if (args.out_dtype != args.out.dtype()) {
    RefuseType("out_dtype is ", args.out_dtype, "; expected ", args.out.dtype(), ", as out is");
  }
  RequireShape({"out", args.out}, {args.a.size(0), args.b.size(1)});
  if (args.bias) {
    RequireSameDtype({"bias", *args.bias}, {"out", args.out});
    RequireShape({"bias", *args.bias}, {args.b.size(1)});
  }
  return {args.a,
          args.b,
          CheckScalesAlong({"scale_a", args.scale_a}, args.out, 0),
          CheckScalesAlong({"scale_b", args.scale_b}, args.out, 1),
          args.bias,
          args.out};
}

template struct detail::Dispatcher<CutlassScaledMm>;

}  // namespace infini::ops
