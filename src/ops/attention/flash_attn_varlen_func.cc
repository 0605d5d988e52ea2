#include <algorithm>

#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/attention/arguments.h"

namespace infini::ops {
namespace {

std::int64_t LongestSequence(const char* name, std::int64_t claimed, std::int64_t room) {
  RequireNotNegative(name, claimed);
  return std::min(claimed, room);
}

}  // namespace

AttentionProblem Check(const Arguments<FlashAttnVarlenFunc>& args) {
  using namespace attention;
  RequireRank({"q", args.q}, 3);
  RequireRank({"k", args.k}, args.block_table ? 4 : 3);
  const std::optional<Float8> float8 = ParseCacheDtype(args.kv_cache_dtype);
  RequireOperands({"q", args.q}, {"k", args.k}, {"v", args.v}, {"out", args.out}, -2, float8);
  RequireNoDropout(args.dropout_p);
  const std::size_t batch = SequenceCount({"cu_seqlens_q", args.cu_seqlens_q});

  AttentionProblem problem;
  problem.q = Repeated(args.q, batch);
  problem.k = args.block_table ? args.k : Repeated(args.k, batch);
  problem.v = args.block_table ? args.v : Repeated(args.v, batch);
  problem.out = Repeated(args.out, batch);

  SequenceLayout& layout = problem.layout;
  layout.query_starts = IndexVector({"cu_seqlens_q", args.cu_seqlens_q}, batch + 1);
  layout.key_starts = IndexVector({"cu_seqlens_k", args.cu_seqlens_k}, batch + 1);
  layout.most_keys = Extent(problem.k, 1);
  if (args.block_table) SetBlockTable(problem, {"block_table", *args.block_table}, {"k", args.k});
  layout.most_queries = LongestSequence("max_seqlen_q", args.max_seqlen_q, Extent(args.q, 0));
  layout.most_keys = LongestSequence("max_seqlen_k", args.max_seqlen_k, layout.most_keys);

  if (float8) SetFloat8(problem, *float8, args.k_scale, args.v_scale);
  SetAlibiSlopes(problem, args.alibi_slopes);
  problem.window = Window(args.window_size, args.causal);
  problem.scale = Scale("softmax_scale", args.softmax_scale, args.q.size(-1));
  problem.softcap = Softcap(args.softcap);

  RequireGivenIf("softmax_lse", args.softmax_lse.has_value(), "return_attn_probs is true",
                 args.return_attn_probs);
  if (args.softmax_lse) {
    RequireDtype({"softmax_lse", *args.softmax_lse}, DataType::kFloat32);
    RequireShape({"softmax_lse", *args.softmax_lse}, {args.q.size(1), args.q.size(0)});
    problem.lse = Repeated(Transposed(*args.softmax_lse), batch);
  }
  // It would say what dropout dropped.
  if (args.s_dmask) RequireShape({"s_dmask", *args.s_dmask}, {0});
  return problem;
}

template struct detail::Dispatcher<FlashAttnVarlenFunc>;

}  // namespace infini::ops
