#include "ops/softmax.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

at::Tensor Scaled(const at::Tensor& x, const SoftmaxProblem& problem) {
  if (problem.scale == 1) return x;
  if (problem.scale == 0) return x.new_zeros(x.sizes());
  // The gaps to the largest are scaled, since the values themselves could overflow.
  const at::Tensor oriented = problem.scale < 0 ? x.neg() : x;
  const double least = LeastNormal(x);
  return oriented.sub(oriented.amax(-1, /*keepdim=*/true))
      .mul_(std::clamp(std::abs(problem.scale), least, 1 / least));
}

}  // namespace

template <>
void Run(const SoftmaxProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor x = Scaled(Widened(Read(problem.input)), problem);
    if (!problem.causal) return Write(problem.out, x.softmax(-1));
    const std::int64_t height = x.size(-2);
    const std::int64_t width = x.size(-1);
    const at::Tensor hidden =
        CountTo(width, x).gt(CountTo(height, x).add_(width - height).unsqueeze(1));
    // The second fill is for a row that became NaN.
    Write(problem.out, x.masked_fill(hidden, -INFINITY).softmax(-1).masked_fill_(hidden, 0));
  });
}

}  // namespace infini::ops::aten
