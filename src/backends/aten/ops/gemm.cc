#include "ops/gemm.h"

#include "backends/aten/activate.h"
#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// `y = alpha * a @ b + beta * y`, always by `baddbmm`, which takes exactly one batch dimension.
/// `addmm` would hand a bias to cuBLASLt, where TF32 can't be turned off for one call.
void MultiplyBatches(const at::Scalar& alpha, const at::Scalar& beta, const at::Tensor& a,
                     const at::Tensor& b, const at::Tensor& y) {
  if (y.dim() == 2) {
    MultiplyBatches(alpha, beta, a.unsqueeze(0), b.unsqueeze(0), y.unsqueeze(0));
  } else if (y.dim() > 3) {
    for (std::int64_t i = 0; i < y.size(0); ++i) MultiplyBatches(alpha, beta, a[i], b[i], y[i]);
  } else {
    // Few back ends have a float32 product of halves, so those are widened.
    y.baddbmm_(a.to(y.scalar_type()), b.to(y.scalar_type()), beta, alpha);
  }
}

/// All but the activation. `y` has the values of the problem's y, perhaps widened.
void Accumulate(const GemmProblem& problem, const at::Tensor& y) {
  if (problem.reads_c() && problem.c.data() != problem.y.data()) y.copy_(Read(problem.c));
  // At a beta of exactly 1, cuBLAS rounds a product of halves before it adds it to y.
  const bool negates = y.is_cuda() && problem.beta == 1 && y.element_size() == 2;
  if (negates) y.neg_();
  MultiplyBatches(ComputeScalar(problem.alpha, problem.y.dtype()),
                  ComputeScalar(negates ? -1 : problem.beta, problem.y.dtype()), Read(problem.a),
                  Read(problem.b), y);
}

}  // namespace

template <>
void Run(const GemmProblem& problem, const Launch& launch) {
  RunOn(problem.y.device(), launch, [&] {
    Update(problem.y, [&](at::Tensor& y) {
      if (problem.activation == Activation::kNone) return Accumulate(problem, y);
      const at::Tensor sums = Widened(y);
      Accumulate(problem, sums);
      y.copy_(Activate(problem.activation, sums));
    });
  });
}

}  // namespace infini::ops::aten
