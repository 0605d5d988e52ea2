#include "core/dispatch.h"
#include "ops/gemm/product.h"

namespace infini::ops {
namespace {

/// A vector is a row on the left and a column on the right.
Tensor AsMatrix(NamedTensor operand, Tensor::Index unit_axis) {
  RequireRankAtLeast(operand, 1);
  return operand.tensor.ndim() == 1 ? WithUnitAxis(operand.tensor, unit_axis) : operand.tensor;
}

Tensor::Shape ShapeOfMatmul(const Tensor& input, const Tensor& other) {
  const Tensor a = AsMatrix({"input", input}, -2);
  const Tensor b = AsMatrix({"other", other}, -1);
  // Here, so that the message has a vector's own shape.
  if (a.size(-1) != b.size(-2)) {
    RefuseValue("input is ", input.shape(), " and other is ", other.shape(),
                "; the inner sizes must match");
  }
  const Tensor::Shape product = ShapeOfProduct({"input", a}, {"other", b});
  Tensor::Shape shape(product.data(), product.size() - 2);
  if (input.ndim() > 1) shape.push_back(input.size(-2));
  if (other.ndim() > 1) shape.push_back(other.size(-1));
  return shape;
}

}  // namespace

Tensor::Shape Matmul::OutputShape(const Tensor& input, const Tensor& other) {
  return Concerning(Arguments<Matmul>::kName, [&] { return ShapeOfMatmul(input, other); });
}

GemmProblem Check(const Arguments<Matmul>& args) {
  CheckProductDtypes({"input", args.input}, {"other", args.other}, {"out", args.out});
  RequireShape({"out", args.out}, ShapeOfMatmul(args.input, args.other));
  Tensor out = args.out;
  if (args.other.ndim() == 1) out = WithUnitAxis(out, -1);
  if (args.input.ndim() == 1) out = WithUnitAxis(out, -2);
  return NormaliseProduct({"input", AsMatrix({"input", args.input}, -2)},
                          {"other", AsMatrix({"other", args.other}, -1)}, nullptr, out);
}

template struct detail::Dispatcher<Matmul>;

}  // namespace infini::ops
