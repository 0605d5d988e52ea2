#include "ops/sampling.h"

#include <ATen/ops/where.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/ops/sampling/settings.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

// The steps of ops/sampling.h, by sorting. Masses are in fixed point, so that their running sums
// never fall, and are the same in whatever order a device adds them.

/// `fraction` of `mass`, and never more than all of it.
at::Tensor Share(const at::Tensor& mass, const at::Tensor& fraction) {
  return mass.to(fraction.scalar_type()).mul(fraction).to(at::kLong).minimum(mass);
}

at::Tensor CountInRows(const at::Tensor& holds) { return holds.sum(1, /*keepdim=*/true); }

/// Step 3, for logits in order of rank. A row that steps 1 and 2 settle gets harmless weights.
at::Tensor Weigh(const at::Tensor& ranked, const at::Tensor& temperature) {
  const auto vocabulary = static_cast<std::uint64_t>(ranked.size(1));
  const double unit = std::ldexp(1.0, 62 - static_cast<int>(std::bit_width(vocabulary)));
  const at::Tensor weights = ranked.sub(ranked.narrow(1, 0, 1)).div_(temperature.abs()).exp_();
  return weights.masked_fill_(weights.isnan(), 0).mul_(unit).to(at::kLong);
}

/// Steps 4 to 6. `order` holds the token of each rank.
at::Tensor DrawByWeight(const SamplingProblem& problem, const RowSettings& settings,
                        const at::Tensor& weights, const at::Tensor& order) {
  const at::Tensor running = weights.cumsum(1);
  const at::Tensor whole = running.narrow(1, -1, 1);
  const at::Tensor in_top_k = running.gather(1, settings.top_k.sub(1).expand_as(whole));
  if (problem.quantile) {
    const at::Tensor nucleus = Share(whole, settings.top_p).minimum(in_top_k);
    const at::Tensor bound = Share(nucleus, settings.top_p.new_full({1, 1}, *problem.quantile));
    return order.gather(1, CountInRows(running.lt(bound)));
  }
  const at::Tensor filters = settings.top_p.gt(0).logical_and(settings.top_p.lt(1));
  const at::Tensor nucleus =
      Share(problem.joint ? whole : in_top_k, settings.top_p.masked_fill(filters.logical_not(), 0));
  const at::Tensor wanted = at::where(filters, nucleus.minimum(in_top_k), in_top_k);
  const at::Tensor last_rank = CountInRows(running.lt(wanted));
  const at::Tensor kept = weights.masked_fill(CountTo(weights.size(1), weights).gt(last_rank), 0);
  const at::Tensor mass = running.gather(1, last_rank);
  const at::Tensor bound = Share(mass, settings.uniform).minimum(mass.sub(1));
  return CountInRows(kept.scatter(1, order, kept).cumsum(1).le(bound));
}

at::Tensor DrawTokens(const SamplingProblem& problem, const at::Tensor& logits) {
  const RowSettings settings = SettingsOf(problem, logits);
  const at::Tensor is_nan = logits.isnan();
  // Adding 0 turns -0 into 0, which a radix sort would tell apart.
  const at::Tensor numbers = logits.add(0).masked_fill_(is_nan, -INFINITY);
  const auto [ranked, order] = numbers.sort(/*stable=*/true, /*dim=*/1, /*descending=*/true);
  const at::Tensor largest = ranked.narrow(1, 0, 1);
  const at::Tensor drawn =
      DrawByWeight(problem, settings, Weigh(ranked, settings.temperature), order);
  const at::Tensor is_random = largest.lt(INFINITY).logical_and(settings.temperature.gt(0));
  const at::Tensor tokens = at::where(is_random, drawn, order.narrow(1, 0, 1));
  if (problem.check_nan) FlagAny(Fault::kNanLogit, is_nan);
  if (problem.temperature.tensor)
    FlagAny(Fault::kTemperature, settings.temperature.ge(0).logical_not_());
  tokens.masked_fill_(is_nan.any(1, /*keepdim=*/true), kNoToken);
  return tokens.masked_fill_(largest.eq(-INFINITY), kNoToken).squeeze(1);
}

}  // namespace

template <>
void Run(const SamplingProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor logits = Read(problem.logits);
    if (!problem.indices) return Write(problem.out, DrawTokens(problem, Widened(logits)));
    const Places rows{ReadIntegers(*problem.indices)};
    const at::Tensor tokens = DrawTokens(problem, Widened(Take(logits, rows)));
    const at::Tensor is_missing = AreOutside(logits, rows);
    FlagAny(Fault::kSampledRow, is_missing);
    Write(problem.out, tokens.masked_fill_(is_missing, kNoToken));
  });
}

}  // namespace infini::ops::aten
