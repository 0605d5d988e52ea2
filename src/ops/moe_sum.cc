#include "ops/moe_sum.h"

#include "core/dispatch.h"
#include "ops/routing/shared.h"

namespace infini::ops {

MoeSumProblem Check(const Arguments<MoeSum>& args) {
  const Tensor& input = args.input;
  RequireModelDtype({"input", input});
  RequireRank({"input", input}, 3);
  RequireSameDtype({"output", args.output}, {"input", input});
  RequireShape({"output", args.output}, {input.size(0), input.size(2)});
  MoeSumProblem problem{input, std::nullopt, args.expert_map, args.output};
  if (args.topk_ids) {
    problem.ids = CheckExpertIds({"topk_ids", *args.topk_ids});
    RequireShape({"topk_ids", *args.topk_ids}, {input.size(0), input.size(1)});
  }
  if (args.expert_map) {
    if (!args.topk_ids) RefuseType("expert_map is given without topk_ids; expected both");
    RequireDtype({"expert_map", *args.expert_map}, DataType::kInt32);
    RequireRank({"expert_map", *args.expert_map}, 1);
  }
  return problem;
}

template struct detail::Dispatcher<MoeSum>;

}  // namespace infini::ops
