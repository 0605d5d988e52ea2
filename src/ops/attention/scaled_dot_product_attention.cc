#include <algorithm>

#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/attention/arguments.h"

namespace infini::ops {
namespace {

using namespace attention;

/// The dimensions before the matrices, of which the heads are the last.
struct Leading {
  Tensor::Shape shape;
  Tensor::Size key_heads;
};

Tensor::Shape LeadingShape(const Tensor& tensor) {
  if (tensor.ndim() == 2) return {1};
  return {tensor.shape().begin(), tensor.shape().end() - 2};
}

Leading BroadcastLeading(const Tensor& query, const Tensor& key, const Tensor& value,
                         bool enable_gqa) {
  RequireRankAtLeast({"query", query}, 2);
  RequireRankAtLeast({"key", key}, 2);
  RequireRankAtLeast({"value", value}, 2);
  if (key.size(-1) != query.size(-1)) {
    RefuseValue("query is ", query.shape(), " and key is ", key.shape(),
                "; the head sizes must match");
  }
  auto shape = CommonShape(LeadingShape(key), LeadingShape(value));
  if (!shape || key.size(-2) != value.size(-2)) {
    RefuseValue("key is ", key.shape(), " and value is ", value.shape(),
                "; the lengths must match, and the dimensions before them broadcast");
  }
  const Tensor::Shape query_shape = LeadingShape(query);
  const Tensor::Size key_heads = shape->back();
  if (enable_gqa && key_heads > 0 && query_shape.back() % key_heads == 0) shape->back() = 1;
  shape = CommonShape(query_shape, *shape);
  if (!shape) {
    RefuseValue("query is ", query.shape(), ", key is ", key.shape(), " and value is ",
                value.shape(), "; the leading dimensions must broadcast, or with enable_gqa the ",
                "key heads divide the query heads");
  }
  return {*shape, key_heads};
}

Tensor::Shape WithMatrix(Tensor::Shape shape, Tensor::Size rows, Tensor::Size columns) {
  shape.push_back(rows);
  shape.push_back(columns);
  return shape;
}

/// The shape of the output or of the scores, which have no heads if no operand has.
Tensor::Shape ShapeWithColumns(const Leading& leading, const Tensor& query, const Tensor& key,
                               const Tensor& value, Tensor::Size columns) {
  const bool has_heads = std::max({query.ndim(), key.ndim(), value.ndim()}) > 2;
  return WithMatrix(has_heads ? leading.shape : Tensor::Shape{}, query.size(-2), columns);
}

Tensor Operand(const Tensor& tensor, const Tensor::Shape& leading) {
  return SwapTokensAndHeads(
      BroadcastTo(tensor, WithMatrix(leading, tensor.size(-2), tensor.size(-1))));
}

Tensor MaskOf(const Tensor& mask, DataType float_dtype, const Tensor::Shape& scores) {
  const bool hides = mask.dtype() == DataType::kBool || mask.dtype() == DataType::kUInt8;
  if (!hides && mask.dtype() != float_dtype && mask.dtype() != DataType::kFloat32) {
    RefuseType("attn_mask is ", mask.dtype(), "; expected bool, uint8, float32 or query's dtype");
  }
  RequireBroadcastsTo({"attn_mask", mask}, "the scores'", scores);
  const Tensor view = BroadcastTo(mask, scores);
  return {view.data(), scores, hides ? DataType::kUInt8 : mask.dtype(), view.device(),
          view.strides()};
}

}  // namespace

Tensor::Shape ScaledDotProductAttention::ResultShape(const Tensor& query, const Tensor& key,
                                                     const Tensor& value, bool enable_gqa) {
  return Concerning(Arguments<ScaledDotProductAttention>::kName, [&] {
    const Leading leading = BroadcastLeading(query, key, value, enable_gqa);
    return ShapeWithColumns(leading, query, key, value, value.size(-1));
  });
}

AttentionProblem Check(const Arguments<ScaledDotProductAttention>& args) {
  const Tensor& query = args.query;
  const Tensor& key = args.key;
  const Tensor& value = args.value;
  RequireModelDtype({"query", query});
  RequireSameDtype({"key", key}, {"query", query});
  RequireSameDtype({"value", value}, {"query", query});
  RequireSameDtype({"out", args.out}, {"query", query});
  RequireNoDropout(args.dropout_p);
  const Leading leading = BroadcastLeading(query, key, value, args.enable_gqa);
  RequireHeadSizes({"query", query}, {"value", value});
  RequireShape({"out", args.out}, ShapeWithColumns(leading, query, key, value, value.size(-1)));
  Tensor::Shape key_leading = leading.shape;
  key_leading.back() = leading.key_heads;

  AttentionProblem problem;
  problem.q = Operand(query, leading.shape);
  problem.k = Operand(key, key_leading);
  problem.v = Operand(value, key_leading);
  problem.out = Operand(args.out, leading.shape);
  if (args.attn_mask) {
    const Tensor::Shape scores = ShapeWithColumns(leading, query, key, value, key.size(-2));
    problem.mask = Operand(MaskOf(*args.attn_mask, query.dtype(), scores), leading.shape);
  }
  problem.layout.most_queries = Extent(query, -2);
  problem.layout.most_keys = problem.layout.key_end = Extent(key, -2);
  if (args.is_causal) problem.window.right = 0;
  problem.aligns_first_query = true;
  problem.scale = Scale("scale", args.scale, query.size(-1));
  return problem;
}

template struct detail::Dispatcher<ScaledDotProductAttention>;

}  // namespace infini::ops
