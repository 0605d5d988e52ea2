#include "ops/fused_moe.h"

#include "core/dispatch.h"
#include "core/layout.h"
#include "core/pack.h"
#include "ops/gemm/product.h"
#include "ops/host_values.h"
#include "ops/routing/shared.h"

namespace infini::ops {
namespace {

void RequireModelFloats(NamedTensor argument, std::size_t rank) {
  RequireRank(argument, rank);
  RequireModelDtype(argument);
}

ExpertWeights CheckExperts(const char* name, const Weight& weight) {
  RequireModelFloats({name, weight}, 3);
  if (weight.pack() && !weight.pack()->transposed) {
    RefuseValue(name, " was packed without trans_b; expected a pack of [E, N, K], with trans_b");
  }
  return {Transposed(weight), IfOpaque(weight.pack())};
}

}  // namespace

FusedMoeProblem Check(const Arguments<FusedMoe>& args) {
  RequireModelFloats({"x", args.x}, 2);
  const ExpertWeights gate_up = CheckExperts("gate_up", args.gate_up);
  const ExpertWeights down = CheckExperts("down", args.down);
  RequireShape({"down", args.down}, {args.gate_up.size(0), args.x.size(1), args.down.size(2)});
  RequireShape({"gate_up", args.gate_up},
               {args.down.size(0), 2 * args.down.size(2), args.x.size(1)});
  RequireModelFloats({"topk_weights", args.topk_weights}, 2);
  RequireShape({"topk_weights", args.topk_weights}, {args.x.size(0), args.topk_weights.size(1)});
  const Tensor ids = CheckExpertIds({"topk_ids", args.topk_ids});
  RequireShape({"topk_ids", args.topk_ids}, args.topk_weights.shape());
  RequireModelFloats({"out", args.out}, 2);
  RequireShape({"out", args.out}, args.x.shape());
  return {args.x,  gate_up, down, args.topk_weights, ids, ParseActivation(args.activation),
          args.out};
}

void CheckValues(const FusedMoeProblem& problem) {
  const Tensor& ids = problem.topk_ids;
  for (std::int64_t route = 0; route < static_cast<std::int64_t>(ids.numel()); ++route) {
    RequireExpertOrNone("topk_ids", LookUp(ids, route), Extent(problem.down.stack, 0));
  }
}

template struct detail::Dispatcher<FusedMoe>;

}  // namespace infini::ops
