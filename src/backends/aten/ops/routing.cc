#include "ops/routing.h"

#include <ATen/ops/where.h>

#include <cmath>
#include <cstdint>
#include <tuple>

#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/views.h"
#include "core/layout.h"

namespace infini::ops::aten {
namespace {

/// Both are `[T, topk]`.
struct ChosenExperts {
  at::Tensor weights;
  at::Tensor experts;
};

at::Tensor WithNanLast(const at::Tensor& keys) { return keys.masked_fill(keys.isnan(), -INFINITY); }

/// PyTorch's `topk` would break ties in any way.
at::Tensor PlacesOfBest(const at::Tensor& keys, std::int64_t count) {
  return std::get<1>(keys.sort(/*stable=*/true, -1, /*descending=*/true)).narrow(-1, 0, count);
}

ChosenExperts ChooseAmongAll(const RoutingProblem& problem) {
  const at::Tensor x = Widened(Read(problem.input));
  at::Tensor scores = problem.scoring == Scoring::kSoftmax ? x.softmax(-1) : x.sigmoid();
  scores.masked_fill_(scores.isnan(), 0);
  const at::Tensor experts =
      PlacesOfBest(problem.bias ? WithNanLast(scores.add(Read(*problem.bias))) : scores,
                   Extent(problem.weights, 1));
  const at::Tensor weights = scores.gather(1, experts);
  if (problem.renormalize) {
    const at::Tensor sums = weights.sum(1, /*keepdim=*/true);
    weights.div_(sums.masked_fill(sums.le(0), 1));
  }
  return {weights.mul_(ComputeScalar(problem.factor, DataType::kFloat32)), experts};
}

ChosenExperts ChooseInGroups(const RoutingProblem& problem, const ExpertGroups& groups) {
  const auto rounded = [&](const at::Tensor& values) {
    return Widened(values.to(TorchDtype(problem.input.dtype())));
  };
  const at::Tensor x = Widened(Read(problem.input));
  const at::Tensor scores =
      problem.scoring == Scoring::kSigmoid ? rounded(x.mul(0.5).tanh_().mul_(0.5).add_(0.5)) : x;
  const at::Tensor keys =
      WithNanLast(problem.bias ? rounded(scores.add(rounded(Read(*problem.bias)))) : scores);

  const std::int64_t size = x.size(1) / groups.count;
  const at::Tensor best_two = std::get<0>(keys.unflatten(1, {groups.count, size}).topk(2));
  const at::Tensor sums = WithNanLast(rounded(best_two.sum(-1)));
  const at::Tensor kept = PlacesOfBest(sums, groups.kept);
  const at::Tensor is_even = sums.gather(1, kept.narrow(1, groups.kept - 1, 1)).eq(-INFINITY);
  // In ascending order, for the sake of ties.
  const at::Tensor competing =
      std::get<0>(kept.sort(1)).unsqueeze(2).mul(size).add(CountTo(size, x)).flatten(1);

  const std::int64_t topk = Extent(problem.weights, 1);
  const at::Tensor is_void = x.isfinite().logical_not_();
  const at::Tensor experts = competing.gather(
      1, PlacesOfBest(keys.masked_fill(is_void, -INFINITY).gather(1, competing), topk));
  const at::Tensor weights = scores.masked_fill(is_void, 0).gather(1, experts);
  if (problem.renormalize) weights.div_(weights.sum(1, /*keepdim=*/true).add_(1e-20));
  weights.mul_(ComputeScalar(problem.factor, DataType::kFloat32));
  return {weights.masked_fill_(is_even, 1 / static_cast<double>(topk)),
          at::where(is_even, CountTo(topk, x), experts)};
}

}  // namespace

template <>
void Run(const RoutingProblem& problem, const Launch& launch) {
  RunOn(problem.input.device(), launch, [&] {
    const auto [weights, experts] =
        problem.groups ? ChooseInGroups(problem, *problem.groups) : ChooseAmongAll(problem);
    Write(problem.weights, weights);
    if (problem.is_padding) experts.masked_fill_(Read(*problem.is_padding).ne(0).unsqueeze(1), -1);
    Write(problem.indices, experts);
    if (problem.token_expert_indices) {
      Write(*problem.token_expert_indices,
            CountTo(experts.numel(), experts).view({experts.size(1), experts.size(0)}).t());
    }
  });
}

}  // namespace infini::ops::aten
