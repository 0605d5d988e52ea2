#include "ops/moe_sum.h"

#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const MoeSumProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    at::Tensor input = Read(problem.input);
    if (problem.ids) {
      const at::Tensor ids = ReadIntegers(*problem.ids);
      const at::Tensor is_summed = problem.map ? Take(Read(*problem.map).ge(0), {ids}) : ids.ge(0);
      input = input.masked_fill(is_summed.logical_not().unsqueeze(2), 0);
    }
    const at::Tensor sums = input.new_zeros({input.size(0), input.size(2)}, at::kFloat);
    for (const at::Tensor& slot : input.unbind(1)) sums.add_(slot);
    Write(problem.out, sums);
  });
}

}  // namespace infini::ops::aten
