#ifndef INFINI_OPS_OPS_GEMM_H_
#define INFINI_OPS_OPS_GEMM_H_

#include <cstddef>
#include <cstdint>

#include "core/layout.h"
#include "infini/ops/operators/gemm.h"
#include "infini/ops/operators/linear.h"
#include "infini/ops/operators/matmul.h"
#include "ops/activation.h"

namespace infini::ops {

/// `y = activation(alpha * a @ b + beta * c)`, with transposes and broadcasting folded into the
/// strides.
///
/// A dimension of size 1 has stride 0.
/// All four tensors have the same batch dimensions, merged, and possibly none. Batches that share
/// their `b` have become rows where the strides allow. If `k()` is 0, a and b must not be read and
/// the product is 0: that covers `alpha == 0`. If `beta` is 0, c must not be read; otherwise it is
/// either apart from y or the same view.
struct GemmProblem {
  Tensor a;  // [batch..., m, k]
  Tensor b;  // [batch..., k, n]
  Tensor c;  // [batch..., m, n]
  Tensor y;  // [batch..., m, n]
  double alpha;
  double beta;
  Activation activation = Activation::kNone;
  /// If set, b is not strided but this, and the dtypes of a, b and y may all differ. The CPU also
  /// takes a float32 a with a strided 16-bit b.
  const detail::Pack* opaque_b = nullptr;

  std::int64_t m() const { return Extent(y, -2); }
  std::int64_t n() const { return Extent(y, -1); }
  std::int64_t k() const { return Extent(a, -1); }
  std::size_t batch_rank() const { return y.ndim() - 2; }
  std::int64_t batch_count() const {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < batch_rank(); ++axis) count *= y.shape()[axis];
    return static_cast<std::int64_t>(count);
  }
  bool reads_c() const { return beta != 0; }
  bool empty() const { return y.numel() == 0; }

  /// One product of the batch.
  GemmProblem Batch(std::int64_t index) const {
    GemmProblem one = *this;
    for (Tensor* t : {&one.a, &one.b, &one.c, &one.y}) {
      *t = t->View({t->size(-2), t->size(-1)}, {t->stride(-2), t->stride(-1)},
                   OffsetOf(*t, index, batch_rank()));
    }
    return one;
  }

  /// The same sums as `yᵀ = alpha * bᵀ @ aᵀ + beta * cᵀ`. Not for a packed b.
  GemmProblem Transpose() const {
    return {Transposed(b), Transposed(a), Transposed(c), Transposed(y), alpha, beta, activation};
  }
};

GemmProblem Check(const Arguments<Gemm>& args);
GemmProblem Check(const Arguments<Linear>& args);
GemmProblem Check(const Arguments<Matmul>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_GEMM_H_
