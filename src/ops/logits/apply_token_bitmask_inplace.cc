#include "core/dispatch.h"
#include "ops/logits.h"

namespace infini::ops {
namespace {

Tensor RequireRowOrRows(NamedTensor argument) {
  const Tensor& tensor = argument.tensor;
  if (tensor.ndim() == 1) return tensor.View({1, tensor.size(0)}, {0, tensor.stride(0)});
  RequireRank(argument, 2);
  return tensor;
}

}  // namespace

TokenBitmaskProblem Check(const Arguments<ApplyTokenBitmaskInplace>& args) {
  RequireFloat({"logits", args.logits});
  RequireDtype({"bitmask", args.bitmask}, DataType::kInt32);
  const Tensor logits = RequireRowOrRows({"logits", args.logits});
  const Tensor bitmask = RequireRowOrRows({"bitmask", args.bitmask});
  if (args.indices) {
    RequireIndices({"indices", *args.indices});
    RequireRank({"indices", *args.indices}, 1);
  } else if (bitmask.size(0) != logits.size(0)) {
    RefuseValue("logits is ", args.logits.shape(), " and bitmask is ", args.bitmask.shape(),
                "; expected as many rows in each, or indices");
  }

  const std::int64_t width = Extent(logits, 1);
  const std::int64_t words = Extent(bitmask, 1);
  constexpr std::int64_t kWordBits = TokenBitmaskProblem::kWordBits;
  const std::int64_t most = words > width / kWordBits ? width : words * kWordBits;
  const std::int64_t masked = args.vocab_size.value_or(most);
  if (masked < 0 || masked > most) {
    RefuseValue("vocab_size is ", masked, ", logits is ", args.logits.shape(), " and bitmask is ",
                args.bitmask.shape(), "; expected 0 to ", most);
  }
  return {logits.View({logits.size(0), static_cast<std::size_t>(masked)}, logits.strides()),
          bitmask, args.indices};
}

void CheckValues(const TokenBitmaskProblem& problem) {
  if (problem.indices) problem.Rows(*problem.indices).CheckAll();
}

template struct detail::Dispatcher<ApplyTokenBitmaskInplace>;

}  // namespace infini::ops
