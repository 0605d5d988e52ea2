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

}  // namespace

Tensor::Shape Gemm::ProductShape(const Tensor& a, const Weight& b) {
  return Concerning(Arguments<Gemm>::kName,
                    [&] { return ShapeOfProduct({"a", a}, SecondFactor(b, std::nullopt)); });
}

GemmProblem Check(const Arguments<Gemm>& args) {
  const Factor a{"a", args.a, args.trans_a.value_or(0) != 0};
  const Factor b = SecondFactor(args.b, args.trans_b);
  const Tensor& y = args.y;
  CheckProductDtypes({"a", args.a}, {"b", args.b}, {"y", y});
  if (args.c) RequireSameDtype({"c", *args.c}, {"y", y});
  RequireShape({"y", y}, ShapeOfProduct(a, b));
  if (args.c) RequireBroadcastsTo({"c", *args.c}, "y's", y.shape());
  return NormaliseProduct(a, b, args.c ? &*args.c : nullptr, y, args.alpha.value_or(1),
                          args.beta.value_or(1), ParseActivation(args.activation));
}

template struct detail::Dispatcher<Gemm>;

}  // namespace infini::ops
