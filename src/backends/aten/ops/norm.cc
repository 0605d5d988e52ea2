#include "ops/norm.h"

#include <cmath>

#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// A device's `mean` multiplies by a rounded reciprocal, and so misses that of a constant row.
at::Tensor RowMeans(const at::Tensor& x) {
  return x.sum(-1, /*keepdim=*/true).div_(x.new_full({1}, x.size(-1)));
}

/// Each row is taken in units of its largest value, so that no sum overflows or vanishes.
at::Tensor Normalized(const at::Tensor& rows, const NormProblem& problem) {
  const DataType dtype = problem.out.dtype();
  const at::Tensor peaks = rows.abs().amax(-1, /*keepdim=*/true);
  const at::Tensor factors =
      InverseMagnitudes(peaks.clamp_min(ComputeScalar(std::sqrt(problem.eps), dtype)));
  at::Tensor x = rows.mul(factors);
  if (problem.centered) {
    x.sub_(RowMeans(x));
    // What rounding left out of the mean, and all that is left of a constant row.
    x.sub_(RowMeans(x));
  }
  const at::Tensor eps = factors.mul(ComputeScalar(problem.eps, dtype)).mul_(factors);
  if (problem.eps > 0) eps.clamp_min_(LeastNormal(eps));
  return x.mul_(RowMeans(x.mul(x)).add_(eps).rsqrt_());
}

}  // namespace

template <>
void Run(const NormProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    at::Tensor x = Read(problem.input);
    if (problem.residual) {
      x = x.add(Read(problem.residual->addend));
      Write(problem.residual->sum, x);
    }
    x = Normalized(Widened(x), problem);
    if (problem.weight) x.mul_(Read(*problem.weight).to(x.scalar_type()));
    if (problem.bias) x.add_(Read(*problem.bias).to(x.scalar_type()));
    Write(problem.out, x);
  });
}

}  // namespace infini::ops::aten
