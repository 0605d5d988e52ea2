#include "core/dispatch.h"
#include "ops/attention/arguments.h"

namespace infini::ops {
namespace {

/// [B, H, D] as [B, 1, H, D].
Tensor AsOneToken(const Tensor& tensor) {
  return tensor.View({tensor.size(0), 1, tensor.size(1), tensor.size(2)},
                     {tensor.stride(0), 0, tensor.stride(1), tensor.stride(2)});
}

}  // namespace

AttentionProblem Check(const Arguments<PagedAttentionInfinilm>& args) {
  RequireRank({"q", args.q}, 3);
  RequireRank({"k_cache", args.k_cache}, 4);
  attention::RequireOperands({"q", args.q}, {"k_cache", args.k_cache}, {"v_cache", args.v_cache},
                             {"out", args.out}, 1);
  return attention::InfinilmProblem(args, AsOneToken(args.q), AsOneToken(args.out));
}

template struct detail::Dispatcher<PagedAttentionInfinilm>;

}  // namespace infini::ops
