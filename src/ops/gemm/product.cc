#include "ops/gemm/product.h"

#include <algorithm>

#include "core/dtypes.h"
#include "core/errors.h"
#include "core/pack.h"

namespace infini::ops {

std::ostream& operator<<(std::ostream& out, const Factor& factor) {
  return out << factor.name << " is " << factor.tensor.shape()
             << (factor.transposed ? " (to be transposed)" : "");
}

namespace {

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

void CheckProductDtypes(NamedTensor a, NamedTensor b, NamedTensor y, const detail::Pack* pack) {
  if (pack && !pack->format.empty()) {
    for (const NamedTensor operand : {a, y}) {
      if (ModelTypes::Contains(operand.tensor.dtype())) continue;
      RefuseType(operand.name, " is ", operand.tensor.dtype(),
                 "; expected float32, float16 or bfloat16, to go with a quantised ", b.name);
    }
    return;
  }
  RequireFloat(a);
  const DataType dtype = a.tensor.dtype();
  if (!pack || dtype != DataType::kFloat32 || !ReducedFloatTypes::Contains(b.tensor.dtype())) {
    RequireSameDtype(b, a);
  } else if (pack->opaque.empty()) {
    Fail(Error::Kind::kUnsupported, a.name, " is float32 and ", b.name, " is ", b.tensor.dtype(),
         "; only the CPU mixes them");
  }
  if (!ReducedFloatTypes::Contains(dtype)) {
    RequireSameDtype(y, a);
  } else if (y.tensor.dtype() != dtype && y.tensor.dtype() != DataType::kFloat32) {
    RefuseType(y.name, " is ", y.tensor.dtype(), "; expected ", dtype, ", as ", a.name,
               " is, or float32");
  }
}

Activation ParseActivation(const std::optional<std::string>& name) {
  if (!name) return Activation::kNone;
  if (*name == "gelu") return Activation::kGelu;
  if (*name == "gelu_tanh") return Activation::kGeluTanh;
  if (*name == "relu") return Activation::kRelu;
  if (*name == "silu") return Activation::kSilu;
  RefuseValue("activation is '", *name, "'; expected 'gelu', 'gelu_tanh', 'relu' or 'silu'");
}

Tensor WithUnitAxis(const Tensor& tensor, Tensor::Index axis) {
  Tensor::Shape shape = tensor.shape();
  Tensor::Strides strides = tensor.strides();
  shape.push_back(1);
  strides.push_back(0);
  std::rotate(shape.end() + axis, shape.end() - 1, shape.end());
  std::rotate(strides.end() + axis, strides.end() - 1, strides.end());
  return tensor.View(shape, strides);
}

GemmProblem NormaliseProduct(const Factor& a, const Factor& b, const Tensor* c, const Tensor& y,
                             double alpha, double beta, Activation activation) {
  const Tensor::Size k = alpha == 0 ? 0 : a.columns();
  GemmProblem problem{Normalise(a, y, a.rows(), k),
                      Normalise(b, y, k, b.columns()),
                      c && beta != 0 ? BroadcastTo(*c, y.shape()) : y,
                      BroadcastTo(y, y.shape()),
                      k == 0 ? 0 : alpha,
                      c ? beta : 0,
                      activation,
                      IfOpaque(b.pack)};
  if (problem.batch_rank() > 0) {
    MergeDimensions({&problem.y, &problem.a, &problem.b, &problem.c}, 2);
    FoldBatchIntoRows(problem);
  }
  return problem;
}

}  // namespace infini::ops
