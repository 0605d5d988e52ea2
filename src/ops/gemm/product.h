#ifndef INFINI_OPS_OPS_GEMM_PRODUCT_H_
#define INFINI_OPS_OPS_GEMM_PRODUCT_H_

// What the checks of gemm, linear and matmul share.

#include <optional>
#include <ostream>
#include <string>

#include "core/checks.h"
#include "ops/gemm.h"

namespace infini::ops {

/// An operand of at least two dimensions, with its flag.
struct Factor {
  const char* name;
  const Tensor& tensor;
  bool transposed = false;
  const detail::Pack* pack = nullptr;

  Tensor::Size rows() const { return tensor.size(transposed ? -1 : -2); }
  Tensor::Size columns() const { return tensor.size(transposed ? -2 : -1); }
  Tensor::Shape batch() const { return {tensor.shape().data(), tensor.ndim() - 2}; }
};

std::ostream& operator<<(std::ostream& out, const Factor& factor);

/// The shape of `a @ b`. Throws if they don't multiply.
Tensor::Shape ShapeOfProduct(const Factor& a, const Factor& b);

/// `pack` is b's.
void CheckProductDtypes(NamedTensor a, NamedTensor b, NamedTensor y,
                        const detail::Pack* pack = nullptr);

Activation ParseActivation(const std::optional<std::string>& name);

/// The view with a dimension of size 1 that `axis`, counted from the end, then names.
Tensor WithUnitAxis(const Tensor& tensor, Tensor::Index axis);

/// For operands that have passed their checks. `c` may be null.
GemmProblem NormaliseProduct(const Factor& a, const Factor& b, const Tensor* c, const Tensor& y,
                             double alpha = 1, double beta = 1,
                             Activation activation = Activation::kNone);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_GEMM_PRODUCT_H_
