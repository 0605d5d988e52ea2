#include <cmath>

#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/deprecated.h"
#include "ops/routing/shared.h"

namespace infini::ops {

NormProblem Check(const Arguments<AddRmsNorm>& args) {
  NormProblem problem{
      args.input,        args.out,     NormProblem::Residual{args.residual, args.residual_out},
      args.weight,       std::nullopt, args.eps.value_or(1e-6),
      /*centered=*/false};
  CheckAndMerge(problem);
  return problem;
}

SoftmaxProblem Check(const Arguments<CausalSoftmax>& args) {
  RequireFloat({"input", args.input});
  RequireRankAtLeast({"input", args.input}, 2);
  if (args.input.size(-2) > args.input.size(-1)) {
    RefuseValue("input is ", args.input.shape(), "; expected no more rows than columns");
  }
  RequireLike({"out", args.out}, {"input", args.input});

  SoftmaxProblem problem{args.input, args.out, /*causal=*/true};
  MergeDimensions({&problem.out, &problem.input}, 2);
  return problem;
}

SoftmaxProblem Check(const Arguments<ScaledSoftmax>& args) {
  if (!std::isfinite(args.scale))
    RefuseValue("scale is ", args.scale, "; expected a finite number");
  SoftmaxProblem problem = Check(Arguments<Softmax>{args.input, -1, std::nullopt, args.out});
  problem.scale = args.scale;
  return problem;
}

RoutingProblem Check(const Arguments<TopksoftmaxInfinilm>& args) {
  RoutingProblem problem = CheckRouting({"input", args.input}, {"values", args.values},
                                        {"indices", args.indices}, args.norm, 1);
  if (args.topk != Extent(args.values, 1)) {
    RefuseValue("topk is ", args.topk, "; expected the width of values, ", args.values.size(1));
  }
  problem.scoring = Scoring::kSoftmax;
  return problem;
}

template struct detail::Dispatcher<AddRmsNorm>;
template struct detail::Dispatcher<CausalSoftmax>;
template struct detail::Dispatcher<CausalSoftmaxInfinilm>;
template struct detail::Dispatcher<ScaledSoftmax>;
template struct detail::Dispatcher<ScaledSoftmaxInfinilm>;
template struct detail::Dispatcher<SoftmaxInfinilm>;
template struct detail::Dispatcher<TopksoftmaxInfinilm>;

}  // namespace infini::ops
