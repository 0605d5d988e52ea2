#include "core/dispatch.h"
#include "core/layout.h"
#include "core/overlap.h"
#include "ops/attention/arguments.h"
#include "ops/deprecated.h"

namespace infini::ops {
namespace {

/// [B, H, D] as [B, 1, H, D].
Tensor AsOneToken(const Tensor& tensor) {
  return tensor.View({tensor.size(0), 1, tensor.size(1), tensor.size(2)},
                     {tensor.stride(0), 0, tensor.stride(1), tensor.stride(2)});
}

/// `as_batch` gives q and out the shapes that the problem has.
template <class Args, class AsBatch>
AttentionProblem CheckPagedAttention(const Args& args, const AsBatch& as_batch) {
  using namespace attention;
  RequireRank({"q", args.q}, 3);
  RequireRank({"k_cache", args.k_cache}, 4);
  RequireOperands({"q", args.q}, {"k_cache", args.k_cache}, {"v_cache", args.v_cache},
                  {"out", args.out}, 1);
  AttentionProblem problem;
  problem.q = as_batch(args.q);
  problem.k = SwapTokensAndHeads(args.k_cache);
  problem.v = SwapTokensAndHeads(args.v_cache);
  problem.out = as_batch(args.out);
  SetBlockTable(problem, {"block_tables", args.block_tables}, {"k_cache", args.k_cache});
  problem.layout.key_ends = IndexVector({"seq_lens", args.seq_lens}, problem.q.size(0));
  problem.layout.most_queries = Extent(problem.q, 1);
  SetAlibiSlopes(problem, args.alibi_slopes);
  problem.window.right = 0;
  problem.scale = Scale("scale", args.scale, args.q.size(-1));
  return problem;
}

}  // namespace

AttentionProblem Check(const Arguments<PagedAttentionInfinilm>& args) {
  return CheckPagedAttention(args, AsOneToken);
}

AttentionProblem Check(const Arguments<PagedAttentionPrefillInfinilm>& args) {
  const NamedTensor starts{"cum_seq_lens_q", args.cum_seq_lens_q};
  const std::size_t batch = attention::SequenceCount(starts);
  AttentionProblem problem = CheckPagedAttention(
      args, [&](const Tensor& packed) { return attention::Repeated(packed, batch); });
  problem.layout.query_starts = attention::IndexVector(starts, batch + 1);
  return problem;
}

/// Attention with keys to append, and no queries.
AttentionProblem Check(const Arguments<KvCachingInfinilm>& args) {
  using namespace attention;
  RequireModelDtype({"k", args.k});
  RequireRank({"k", args.k}, 4);
  RequireRank({"k_cache", args.k_cache}, 4);
  RequireHeadSizes({"k", args.k}, {"k", args.k});
  RequireLike({"v", args.v}, {"k", args.k});
  RequireSameDtype({"k_cache", args.k_cache}, {"k", args.k});
  const Tensor::Shape& shape = args.k.shape();
  if (args.k_cache.size(0) < shape[0] || args.k_cache.size(1) != shape[1] ||
      args.k_cache.size(2) < shape[2] || args.k_cache.size(3) != shape[3]) {
    RefuseValue("k_cache is ", args.k_cache.shape(), "; expected [B, H, L, D] with room for k, ",
                shape);
  }
  RequireLike({"v_cache", args.v_cache}, {"k_cache", args.k_cache});

  AttentionProblem problem;
  problem.q = problem.out =
      args.k.View({shape[0], Tensor::Size{0}, shape[1], shape[3]}, {0, 0, 0, 1});
  problem.k = SwapTokensAndHeads(args.k_cache);
  problem.v = SwapTokensAndHeads(args.v_cache);
  problem.appended = {SwapTokensAndHeads(args.k), SwapTokensAndHeads(args.v), std::nullopt};
  problem.layout.key_ends = IndexVector({"past_kv_lengths", args.past_kv_lengths}, shape[0]);
  problem.layout.most_keys = Extent(args.k_cache, 2);
  return problem;
}

CacheWriteProblem Check(const Arguments<PagedCachingInfinilm>& args) {
  constexpr CacheLayout kLayout{"[blocks, H, P, D]", 4, 2, 1};
  return CheckCacheWrite({{"k", args.k}, {"k_cache", args.k_cache}, kLayout},
                         {{"v", args.v}, {"v_cache", args.v_cache}, kLayout}, args.slot_mapping);
}

RotaryProblem Check(const Arguments<RotaryEmbeddingInfinilm>& args) {
  const Tensor& input = args.input;
  RequireFloat({"input", input});
  if ((input.ndim() != 3 && input.ndim() != 4) || input.size(-1) % 2 != 0) {
    RefuseValue("input is ", input.shape(), "; expected [S, H, D] or [B, S, H, D], with D even");
  }
  RequireLike({"out", args.out}, {"input", input});
  const auto batched = [](const Tensor& heads) {
    return heads.ndim() == 4 ? heads : attention::Repeated(heads, 1);
  };
  const Tensor out = batched(args.out);
  const Tensor::Shape tokens{out.size(0), out.size(1)};
  RequireIndices({"pos_ids", args.pos_ids});
  RequireShape({"pos_ids", args.pos_ids},
               args.pos_ids.ndim() == 2 ? tokens : Tensor::Shape{out.size(1)});
  RequireFloat({"sin_table", args.sin_table});
  RequireRank({"sin_table", args.sin_table}, 2);
  RequireShape({"sin_table", args.sin_table}, {args.sin_table.size(0), input.size(-1) / 2});
  RequireLike({"cos_table", args.cos_table}, {"sin_table", args.sin_table});
  return {.positions = BroadcastTo(args.pos_ids, tokens),
          .query = out,
          .key = WithoutHeads(out),
          .cos = args.cos_table,
          .sin = args.sin_table,
          .pairing = args.is_neox ? RotaryPairing::kInterleaved : RotaryPairing::kHalves,
          .source = AreSameView(input, args.out) ? std::nullopt : std::optional(batched(input)),
          .names = {"pos_ids", "rows of the tables"}};
}

template struct detail::Dispatcher<KvCachingInfinilm>;
template struct detail::Dispatcher<PagedAttentionInfinilm>;
template struct detail::Dispatcher<PagedAttentionPrefillInfinilm>;
template struct detail::Dispatcher<PagedCachingInfinilm>;
template struct detail::Dispatcher<RotaryEmbeddingInfinilm>;

}  // namespace infini::ops
