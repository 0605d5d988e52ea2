#include "ops/topk.h"

#include <cmath>
#include <cstdint>
#include <tuple>

#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"
#include "core/layout.h"

namespace infini::ops::aten {

template <>
void Run(const TopkProblem& problem, const Launch& launch) {
  RunOn(problem.input.device(), launch, [&] {
    const at::Tensor rows = Read(problem.input);
    // One kind of NaN and one of zero, for a sort that goes by bits.
    const at::Tensor keys = rows.is_floating_point() ? rows.masked_fill(rows.isnan(), NAN).add_(0)
                                                     : InSignedOrder(rows, problem.input.dtype());
    // PyTorch's `topk` would break ties in any way.
    const at::Tensor places = std::get<1>(keys.sort(/*stable=*/true, -1, problem.largest))
                                  .narrow(-1, 0, Extent(problem.values, -1));
    Write(problem.values, rows.gather(-1, places));
    Write(problem.indices, places);
  });
}

}  // namespace infini::ops::aten
