#include "ops/gemm.h"

#include "core/dispatch.h"

namespace infini::ops {
namespace {

/// An operand as the caller gave it, with its flag.
struct Factor {
  const char* name;
  const Tensor& tensor;
  bool transposed;

  Tensor::Size rows() const { return tensor.size(transposed ? -1 : -2); }
  Tensor::Size columns() const { return tensor.size(transposed ? -2 : -1); }
  Tensor::Shape batch() const { return {tensor.shape().data(), tensor.ndim() - 2}; }

  friend std::ostream& operator<<(std::ostream& out, const Factor& factor) {
    return out << factor.name << " is " << factor.tensor.shape()
               << (factor.transposed ? " (to be transposed)" : "");
  }
};

Tensor::Shape ShapeOfProduct(const Factor& a, const Factor& b) {
  for (const Factor& factor : {a, b}) {
    if (factor.tensor.ndim() < 2) RefuseValue(factor, "; expected at least 2 dimensions");
  }
  if (a.columns() != b.rows()) RefuseValue(a, " and ", b, "; the inner sizes must match");
  auto shape = CommonShape(a.batch(), b.batch());
  if (!shape) RefuseValue(a, " and ", b, "; the batch dimensions must broadcast");
  shape->push_back(a.rows());
  shape->push_back(b.columns());
  return *shape;
}

void CheckDtypes(const Arguments<Gemm>& args) {
  RequireFloat({"a", args.a});
  RequireSameDtype({"b", args.b}, {"a", args.a});
  if (!ReducedFloatTypes::Contains(args.a.dtype())) {
    RequireSameDtype({"y", args.y}, {"a", args.a});
  } else if (args.y.dtype() != args.a.dtype() && args.y.dtype() != DataType::kFloat32) {
    RefuseType("y is ", args.y.dtype(), "; expected ", args.a.dtype(), ", as a is, or float32");
  }
  if (args.c) RequireSameDtype({"c", *args.c}, {"y", args.y});
}

/// The factor as a `rows` by `columns` matrix for each batch of `y`.
Tensor Normalise(const Factor& factor, const Tensor& y, Tensor::Size rows, Tensor::Size columns) {
  Tensor::Shape shape = y.shape();
  shape[shape.size() - 2] = rows;
  shape.back() = columns;
  return BroadcastTo(factor.transposed ? Transposed(factor.tensor) : factor.tensor, shape);
}

/// Makes one tall product of a batch that shares its b, so that b is read once.
void FoldBatchIntoRows(GemmProblem& problem) {
  if (problem.batch_rank() == 0 || problem.b.stride(-3) != 0) return;
  const std::int64_t m = problem.m();
  for (const Tensor* tensor : {&problem.a, &problem.c, &problem.y}) {
    if (m != 1 && tensor->stride(-3) != m * tensor->stride(-2)) return;
  }
  for (Tensor* tensor : {&problem.a, &problem.b, &problem.c, &problem.y}) {
    const std::size_t rows = tensor->ndim() - 3;
    Tensor::Shape shape(tensor->shape().data(), rows);
    Tensor::Strides strides(tensor->strides().data(), rows);
    const bool is_shared = tensor == &problem.b;
    shape.push_back(tensor->size(-2) * (is_shared ? 1 : tensor->size(-3)));
    strides.push_back(tensor->stride(m == 1 && !is_shared ? -3 : -2));
    shape.push_back(tensor->size(-1));
    strides.push_back(tensor->stride(-1));
    *tensor = tensor->View(shape, strides);
  }
}

}  // namespace

Tensor::Shape Gemm::ProductShape(const Tensor& a, const Tensor& b) {
  return Concerning(Arguments<Gemm>::kName,
                    [&] { return ShapeOfProduct({"a", a, false}, {"b", b, false}); });
}

GemmProblem Check(const Arguments<Gemm>& args) {
  const Factor a{"a", args.a, args.trans_a.value_or(0) != 0};
  const Factor b{"b", args.b, args.trans_b.value_or(0) != 0};
  const Tensor& y = args.y;
  CheckDtypes(args);
  RequireShape({"y", y}, ShapeOfProduct(a, b));
  if (args.c && CommonShape(args.c->shape(), y.shape()) != y.shape()) {
    RefuseValue("c is ", args.c->shape(), "; expected a shape that broadcasts to y's ", y.shape());
  }

  const double alpha = args.alpha.value_or(1);
  const double beta = args.c ? args.beta.value_or(1) : 0;
  const Tensor::Size k = alpha == 0 ? 0 : a.columns();
  GemmProblem problem{Normalise(a, y, a.rows(), k),
                      Normalise(b, y, k, b.columns()),
                      args.c && beta != 0 ? BroadcastTo(*args.c, y.shape()) : y,
                      BroadcastTo(y, y.shape()),
                      k == 0 ? 0 : alpha,
                      beta};
  MergeDimensions({&problem.y, &problem.a, &problem.b, &problem.c}, 2);
  FoldBatchIntoRows(problem);
  return problem;
}

template struct detail::Dispatcher<Gemm>;

}  // namespace infini::ops
