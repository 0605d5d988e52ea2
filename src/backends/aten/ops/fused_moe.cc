// The host never learns which experts were chosen. So every token goes through each expert that
// may have been, and keeps the results of its own.

#include "ops/fused_moe.h"

#include <ATen/ops/where.h>

#include "backends/aten/activate.h"
#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// `rows @ stack[expert]`, where the expert is one index on the device.
at::Tensor TimesExpert(const at::Tensor& rows, const at::Tensor& stack, const at::Tensor& expert) {
  return rows.mm(Widened(stack.transpose(1, 2).index_select(0, expert))[0].t());
}

/// `[T, slots, H]`, with zeros where `ids` holds no expert.
at::Tensor ResultsOfRoutes(const FusedMoeProblem& problem, const at::Tensor& ids) {
  const at::Tensor x = Widened(Read(problem.x));
  const at::Tensor gate_up = Read(problem.gate_up.stack);
  const at::Tensor down = Read(problem.down.stack);
  const std::int64_t experts = down.size(0);
  const std::int64_t inner = down.size(1);
  const at::Tensor candidates =
      ids.numel() < experts ? ids.flatten().clamp(0, experts - 1) : CountTo(experts, ids);
  at::Tensor results = x.new_zeros({ids.size(0), ids.size(1), x.size(1)});
  for (std::int64_t i = 0; i < candidates.size(0); ++i) {
    const at::Tensor expert = candidates.narrow(0, i, 1);
    const at::Tensor both = TimesExpert(x, gate_up, expert);
    const at::Tensor hidden =
        Activate(problem.activation, both.narrow(1, 0, inner)).mul_(both.narrow(1, inner, inner));
    results = at::where(ids.eq(expert).unsqueeze(2), TimesExpert(hidden, down, expert).unsqueeze(1),
                        results);
  }
  return results;
}

}  // namespace

template <>
void Run(const FusedMoeProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor ids = ReadIntegers(problem.topk_ids);
    const at::Tensor has_no_expert = ids.lt(0).logical_or_(ids.ge(Extent(problem.down.stack, 0)));
    FlagAny(Fault::kExpert, has_no_expert.logical_and(ids.ne(-1)));
    const at::Tensor weights = Widened(Read(problem.topk_weights)).masked_fill(has_no_expert, 0);
    const at::Tensor terms = ResultsOfRoutes(problem, ids).mul_(weights.unsqueeze(2));
    const at::Tensor sum = terms.new_zeros({terms.size(0), terms.size(2)});
    for (std::int64_t slot = 0; slot < terms.size(1); ++slot) sum.add_(terms.select(1, slot));
    Write(problem.out, sum);
  });
}

}  // namespace infini::ops::aten
