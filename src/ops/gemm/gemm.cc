#include "core/dispatch.h"
#include "core/pack.h"
#include "ops/gemm/product.h"

namespace infini::ops {
namespace {

/// A pack remembers its flag.
Factor SecondFactor(const Weight& b, std::optional<int> trans_b) {
  const bool transposed = trans_b ? *trans_b != 0 : b.pack() && b.pack()->transposed;
  if (trans_b && b.pack() && b.pack()->transposed != transposed) {
    RefuseValue("trans_b is ", *trans_b, ", but b was packed ", transposed ? "without" : "with",
                " trans_b; expected the same flag, or none");
  }
  return {"b", b, transposed, b.pack()};
}

/// A vector `a` is one row, whatever its flag, and the product lacks that dimension.
Tensor::Shape ShapeOfGemm(const Tensor& a, bool trans_a, const Factor& b) {
  RequireRankAtLeast({"a", a}, 1);
  if (a.ndim() > 1) return ShapeOfProduct({"a", a, trans_a}, b);
  if (b.tensor.ndim() > 1 && a.size(0) != b.rows()) {
    RefuseValue("a is ", a.shape(), " and ", b, "; the inner sizes must match");
  }
  const Tensor::Shape with_row = ShapeOfProduct({"a", WithUnitAxis(a, -2)}, b);
  Tensor::Shape shape(with_row.data(), with_row.size() - 1);
  shape.back() = with_row.back();
  return shape;
}

}  // namespace

Tensor::Shape Gemm::ProductShape(const Tensor& a, const Weight& b) {
  return Concerning(Arguments<Gemm>::kName,
                    [&] { return ShapeOfGemm(a, false, SecondFactor(b, std::nullopt)); });
}

GemmProblem Check(const Arguments<Gemm>& args) {
  const bool trans_a = args.trans_a.value_or(0) != 0;
  const Factor b = SecondFactor(args.b, args.trans_b);
  const Tensor& y = args.y;
  CheckProductDtypes({"a", args.a}, {"b", args.b}, {"y", y}, b.pack);
  if (args.c) RequireSameDtype({"c", *args.c}, {"y", y});
  RequireShape({"y", y}, ShapeOfGemm(args.a, trans_a, b));
  if (args.c) RequireBroadcastsTo({"c", *args.c}, "y's", y.shape());
  const auto normalise = [&](const Factor& a, const Tensor* c, const Tensor& out) {
    return NormaliseProduct(a, b, c, out, args.alpha.value_or(1), args.beta.value_or(1),
                            ParseActivation(args.activation));
  };
  if (args.a.ndim() > 1) return normalise({"a", args.a, trans_a}, args.c ? &*args.c : nullptr, y);
  const Tensor c = WithUnitAxis(BroadcastTo(args.c.value_or(y), y.shape()), -2);
  return normalise({"a", WithUnitAxis(args.a, -2)}, args.c ? &c : nullptr, WithUnitAxis(y, -2));
}

template struct detail::Dispatcher<Gemm>;

}  // namespace infini::ops
