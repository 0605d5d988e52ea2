#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/attention/arguments.h"
#include "ops/attention/sequences.h"

namespace infini::ops {
namespace {

using namespace attention;
using Args = Arguments<FlashAttnWithKvcache>;

AttentionRotary RotaryOf(const Args& args, const Tensor& cos, const Tensor& sin) {
  if (cos.dtype() != DataType::kFloat32) RequireSameDtype({"rotary_cos", cos}, {"q", args.q});
  RequireSameDtype({"rotary_sin", sin}, {"rotary_cos", cos});
  if (cos.ndim() != 2 || cos.size(1) > args.q.size(-1) / 2) {
    RefuseValue("rotary_cos is ", cos.shape(), "; expected [positions, at most ",
                args.q.size(-1) / 2, "]");
  }
  RequireShape({"rotary_sin", sin}, cos.shape());
  // As in FlashAttention: with nothing that orders the queries, they share the first position.
  const bool ordered = args.causal || args.window_size[0] >= 0 || args.window_size[1] >= 0;
  return {cos, sin, args.rotary_interleaved ? RotaryPairing::kInterleaved : RotaryPairing::kHalves,
          ordered ? 1 : 0};
}

void SetAppended(AttentionProblem& problem, const Args& args) {
  RequireGivenIf("v", args.v.has_value(), "k is given", args.k.has_value());
  RequireGivenIf("rotary_sin", args.rotary_sin.has_value(), "rotary_cos is given",
                 args.rotary_cos.has_value());
  if (!args.k || !args.v) {
    if (args.rotary_cos) RefuseValue("rotary_cos is given without k; expected new keys to turn");
    return;
  }
  RequireRank({"k", *args.k}, 4);
  const auto require_like = [&, count = args.k->size(1)](NamedTensor tokens, const Tensor& cache) {
    RequireSameDtype(tokens, {"q", args.q});
    RequireShape(tokens, {args.q.size(0), count, cache.size(2), cache.size(3)});
  };
  require_like({"k", *args.k}, args.k_cache);
  require_like({"v", *args.v}, args.v_cache);
  problem.appended = AppendedTokens{*args.k, *args.v, std::nullopt};
  if (args.rotary_cos && args.rotary_sin) {
    problem.appended->rotary = RotaryOf(args, *args.rotary_cos, *args.rotary_sin);
  }
}

void SetRows(AttentionProblem& problem, const Args& args) {
  const std::size_t batch = args.q.size(0);
  problem.layout.most_keys = Extent(args.k_cache, 1);
  if (args.block_table) {
    if (args.cache_batch_idx) {
      RefuseValue("cache_batch_idx and block_table are both given; expected at most one");
    }
    SetBlockTable(problem, {"block_table", *args.block_table}, {"k_cache", args.k_cache});
  } else if (args.cache_batch_idx) {
    problem.layout.key_rows = IndexVector({"cache_batch_idx", *args.cache_batch_idx}, batch);
  } else if (args.k_cache.size(0) < batch) {
    RefuseValue("k_cache is ", args.k_cache.shape(), "; expected a row for each of q's ", batch,
                " sequences");
  }
}

void SetKeyRange(SequenceLayout& layout, const Args& args) {
  const std::size_t batch = args.q.size(0);
  if (args.cache_leftpad) {
    layout.key_begins = IndexVector({"cache_leftpad", *args.cache_leftpad}, batch);
  }
  const std::int64_t room = layout.most_keys - (args.k ? Extent(*args.k, 1) : 0);
  if (args.k && room < 0)
    RefuseValue("k is ", args.k->shape(), "; the cache has ", layout.most_keys, " slots");
  if (const auto& ends = args.cache_seqlens.tensor) {
    layout.key_ends =
        IndexVector({"cache_seqlens", ends->ndim() == 0 ? Repeated(*ends, batch) : *ends}, batch);
    return;
  }
  if (args.k && !args.cache_seqlens.scalar) {
    RefuseValue("cache_seqlens is absent; expected it with k, to say where k goes");
  }
  layout.key_end = args.cache_seqlens.scalar.value_or(room);
  if (layout.key_end < 0 || layout.key_end > room) {
    RefuseValue("cache_seqlens is ", layout.key_end, "; expected 0 to ", room);
  }
  layout.most_keys -= room - layout.key_end;
}

}  // namespace

AttentionProblem Check(const Args& args) {
  RequireRank({"q", args.q}, 4);
  RequireRank({"k_cache", args.k_cache}, 4);
  const std::optional<Float8> float8 = ParseCacheDtype(args.kv_cache_dtype);
  RequireOperands({"q", args.q}, {"k_cache", args.k_cache}, {"v_cache", args.v_cache},
                  {"out", args.out}, -2, float8);
  RequireNotNegative("num_splits", args.num_splits);

  AttentionProblem problem;
  problem.q = args.q;
  problem.k = args.k_cache;
  problem.v = args.v_cache;
  problem.out = args.out;
  problem.window = Window(args.window_size, args.causal);
  problem.scale = Scale("softmax_scale", args.softmax_scale, args.q.size(-1));
  problem.softcap = Softcap(args.softcap);
  problem.layout.most_queries = Extent(args.q, 1);
  if (float8) SetFloat8(problem, *float8, args.k_scale, args.v_scale);
  SetAlibiSlopes(problem, args.alibi_slopes);
  SetAppended(problem, args);
  SetRows(problem, args);
  SetKeyRange(problem.layout, args);
  if (!problem.layout.key_ends && !problem.empty())
    RequirePositions(problem, problem.layout.key_end);

  RequireGivenIf("softmax_lse", args.softmax_lse.has_value(), "return_softmax_lse is true",
                 args.return_softmax_lse);
  if (args.softmax_lse) {
    RequireDtype({"softmax_lse", *args.softmax_lse}, DataType::kFloat32);
    RequireShape({"softmax_lse", *args.softmax_lse},
                 {args.q.size(0), args.q.size(2), args.q.size(1)});
    problem.lse = Transposed(*args.softmax_lse);
  }
  return problem;
}

template struct detail::Dispatcher<FlashAttnWithKvcache>;

}  // namespace infini::ops
