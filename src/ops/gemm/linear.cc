#include "core/dispatch.h"
#include "core/pack.h"
#include "ops/gemm/product.h"

namespace infini::ops {
namespace {

Tensor::Shape ShapeOfLinear(const Tensor& input, const Weight& weight) {
  RequireRankAtLeast({"input", input}, 1);
  RequireRank({"weight", weight}, 2);
  if (weight.pack() && !weight.pack()->transposed) {
    RefuseValue("weight was packed without trans_b; expected a pack of [N, K], with trans_b");
  }
  if (input.size(-1) != weight.size(1)) {
    RefuseValue("input is ", input.shape(), " and weight is ", weight.shape(),
                "; their last sizes must match");
  }
  Tensor::Shape shape = input.shape();
  shape.back() = weight.size(0);
  return shape;
}

}  // namespace

Tensor::Shape Linear::OutputShape(const Tensor& input, const Weight& weight) {
  return Concerning(Arguments<Linear>::kName, [&] { return ShapeOfLinear(input, weight); });
}

GemmProblem Check(const Arguments<Linear>& args) {
  CheckProductDtypes({"input", args.input}, {"weight", args.weight}, {"out", args.out},
                     args.weight.pack());
  RequireShape({"out", args.out}, ShapeOfLinear(args.input, args.weight));
  if (args.bias) {
    RequireSameDtype({"bias", *args.bias}, {"out", args.out});
    RequireShape({"bias", *args.bias}, {args.weight.size(0)});
  }
  const bool is_vector = args.input.ndim() == 1;
  return NormaliseProduct(
      {"input", is_vector ? WithUnitAxis(args.input, -2) : args.input},
      {"weight", args.weight, true, args.weight.pack()}, args.bias ? &*args.bias : nullptr,
      is_vector ? WithUnitAxis(args.out, -2) : args.out, 1, 1, ParseActivation(args.activation));
}

template struct detail::Dispatcher<Linear>;

}  // namespace infini::ops
