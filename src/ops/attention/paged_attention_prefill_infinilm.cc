#include "core/dispatch.h"
#include "ops/attention/arguments.h"

namespace infini::ops {

AttentionProblem Check(const Arguments<PagedAttentionPrefillInfinilm>& args) {
  using namespace attention;
  RequireRank({"q", args.q}, 3);
  RequireRank({"k_cache", args.k_cache}, 4);
  RequireOperands({"q", args.q}, {"k_cache", args.k_cache}, {"v_cache", args.v_cache},
                  {"out", args.out}, 1);
  const NamedTensor starts{"cum_seq_lens_q", args.cum_seq_lens_q};
  const std::size_t batch = SequenceCount(starts);
  AttentionProblem problem =
      InfinilmProblem(args, Repeated(args.q, batch), Repeated(args.out, batch));
  problem.layout.query_starts = IndexVector(starts, batch + 1);
  return problem;
}

template struct detail::Dispatcher<PagedAttentionPrefillInfinilm>;

}  // namespace infini::ops
