#include "ops/rotary_embedding.h"

#include <algorithm>

#include "core/dispatch.h"
#include "core/layout.h"

namespace infini::ops {
namespace {

void CheckTable(const Arguments<RotaryEmbedding>& args) {
  const Tensor& table = args.cos_sin_cache;
  RequireFloat({"cos_sin_cache", table});
  RequireRank({"cos_sin_cache", table}, 2);
  if (args.head_size <= 0) RefuseValue("head_size is ", args.head_size, "; expected 1 or more");
  if (table.size(1) % 2 != 0 || Extent(table, 1) > args.head_size) {
    RefuseValue("cos_sin_cache is ", table.shape(),
                "; expected an even width of at most head_size, ", args.head_size);
  }
  const std::int64_t offset = args.rope_dim_offset.value_or(0);
  const std::int64_t room = args.head_size - Extent(table, 1);
  if (offset < 0 || offset > room)
    RefuseValue("rope_dim_offset is ", offset, "; expected 0 to ", room);
}

/// The view `[B, S, H, R]`.
Tensor TurningPart(NamedTensor argument, const Arguments<RotaryEmbedding>& args) {
  const Tensor& tensor = argument.tensor;
  const Tensor::Shape& tokens = args.positions.shape();
  const bool flat = tensor.ndim() == tokens.size() + 1 && Extent(tensor, -1) % args.head_size == 0;
  const bool split = tensor.ndim() == tokens.size() + 2 && Extent(tensor, -1) == args.head_size;
  if (!(flat || split) || !std::equal(tokens.begin(), tokens.end(), tensor.shape().begin())) {
    RefuseValue(argument.name, " is ", tensor.shape(), "; expected [", Join(tokens), ", heads * ",
                args.head_size, "] or [", Join(tokens), ", heads, ", args.head_size, "]");
  }

  const bool batched = tokens.size() == 2;
  const auto heads =
      static_cast<Tensor::Size>(flat ? Extent(tensor, -1) / args.head_size : Extent(tensor, -2));
  const Tensor::Stride step = tensor.size(-1) > 1 ? tensor.stride(-1) : 1;
  const Tensor::Stride head_stride = flat ? args.head_size * step : tensor.stride(-2);
  return tensor.View(
      {batched ? tokens[0] : 1, tokens.back(), heads, args.cos_sin_cache.size(1)},
      {batched ? tensor.stride(0) : 0, tensor.stride(batched ? 1 : 0), head_stride, step},
      args.rope_dim_offset.value_or(0) * step);
}

}  // namespace

RotaryProblem Check(const Arguments<RotaryEmbedding>& args) {
  RequireIndices({"positions", args.positions});
  if (args.positions.ndim() != 1 && args.positions.ndim() != 2) {
    RefuseValue("positions is ", args.positions.shape(), "; expected rank 1 or 2");
  }
  RequireFloat({"query", args.query});
  if (args.key) RequireSameDtype({"key", *args.key}, {"query", args.query});
  CheckTable(args);

  const Tensor query = TurningPart({"query", args.query}, args);
  const Tensor& table = args.cos_sin_cache;
  const Tensor::Shape half{table.size(0), table.size(1) / 2};
  return {BroadcastTo(args.positions, {query.size(0), query.size(1)}),
          query,
          args.key ? TurningPart({"key", *args.key}, args) : WithoutHeads(query),
          table.View(half, table.strides()),
          table.View(half, table.strides(), Extent(table, 1) / 2 * table.stride(1)),
          args.is_neox ? RotaryPairing::kHalves : RotaryPairing::kInterleaved,
          args.inverse.value_or(false)};
}

Tensor WithoutHeads(const Tensor& query) {
  return query.View({query.size(0), query.size(1), Tensor::Size{0}, query.size(3)},
                    query.strides());
}

HostIndices IndicesOf(const RotaryProblem& problem) {
  return {problem.names.first, problem.positions, Extent(problem.cos, 0), problem.names.second};
}

void CheckValues(const RotaryProblem& problem) { IndicesOf(problem).CheckAll(); }

template struct detail::Dispatcher<RotaryEmbedding>;

}  // namespace infini::ops
