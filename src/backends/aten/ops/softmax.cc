#include "ops/softmax.h"

#include <cmath>
#include <cstdint>

#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const SoftmaxProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor x = Widened(Read(problem.input));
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
