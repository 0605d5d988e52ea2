#include "ops/attention/arguments.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops::attention {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();

}  // namespace

void RequireHeadSizes(NamedTensor q, NamedTensor v) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 24U;
  for (const auto& [name, tensor] : {q, v}) {
    if (Extent(tensor, -1) > kLargest) {
      RefuseValue(name, " is ", tensor.shape(), "; expected a head size of at most ", kLargest);
    }
  }
}

void RequireOperands(NamedTensor q, NamedTensor k, NamedTensor v, NamedTensor out,
                     Tensor::Index key_head_axis, std::optional<Float8> float8) {
  RequireModelDtype(q);
  if (float8) {
    RequireDtype(k, DataType::kUInt8);
  } else if (k.tensor.dtype() == DataType::kUInt8) {
    RefuseType(k.name,
               " is uint8; expected float16, bfloat16 or float32, unless kv_cache_dtype names an "
               "fp8 format");
  } else {
    RequireModelDtype(k);
  }
  RequireSameDtype(v, k);
  RequireSameDtype(out, q);
  RequireRank(v, k.tensor.ndim());
  RequireHeadSizes(q, v);
  const auto with_head_size = [](Tensor::Shape shape, const Tensor& model) {
    shape.back() = model.size(-1);
    return shape;
  };
  RequireShape(k, with_head_size(k.tensor.shape(), q.tensor));
  RequireShape(v, with_head_size(k.tensor.shape(), v.tensor));
  RequireShape(out, with_head_size(q.tensor.shape(), v.tensor));
  const Tensor::Size key_heads = k.tensor.size(key_head_axis);
  if (key_heads == 0 || q.tensor.size(-2) % key_heads != 0) {
    RefuseValue(k.name, " has ", key_heads, " heads; expected a divisor of ", q.name, "'s ",
                q.tensor.size(-2));
  }
}

void RequireNoDropout(double dropout_p) {
  if (dropout_p != 0) RefuseValue("dropout_p is ", dropout_p, "; expected 0, as in inference");
}

void RequireGivenIf(const char* name, bool given, const char* condition, bool holds) {
  if (given == holds) return;
  RefuseValue(name, given ? " is given" : " is absent", "; expected it exactly when ", condition);
}

float Scale(const char* name, std::optional<double> scale, std::size_t head_size) {
  const double value = scale.value_or(1 / std::sqrt(std::max(static_cast<double>(head_size), 1.0)));
  if (!(std::abs(value) <= kLargestFloat)) {
    RefuseValue(name, " is ", value, "; expected a finite float32 value");
  }
  return static_cast<float>(value);
}

float Softcap(double softcap) {
  const bool fits = softcap >= std::numeric_limits<float>::min() && softcap <= kLargestFloat;
  if (softcap != 0 && !fits) {
    RefuseValue("softcap is ", softcap, "; expected 0 or a positive float32 value");
  }
  return static_cast<float>(softcap);
}

KeyWindow Window(const std::vector<std::int64_t>& window_size, bool causal) {
  if (window_size.size() != 2 || std::ranges::min(window_size) < -1) {
    RefuseValue("window_size is [", Join(window_size),
                "]; expected a left and a right size, each -1 or more");
  }
  const auto reach = [](std::int64_t size) {
    return size < 0 ? KeyWindow::kUnlimited : std::min(size, KeyWindow::kUnlimited);
  };
  return {reach(window_size[0]), causal ? 0 : reach(window_size[1])};
}

NamedIndices IndexVector(NamedTensor argument, std::size_t length) {
  RequireIndices(argument);
  RequireShape(argument, {length});
  return {argument.name, argument.tensor};
}

std::size_t SequenceCount(NamedTensor starts) {
  if (starts.tensor.ndim() != 1 || starts.tensor.size(0) == 0) {
    RefuseValue(starts.name, " is ", starts.tensor.shape(), "; expected [sequences + 1]");
  }
  return starts.tensor.size(0) - 1;
}

void SetBlockTable(AttentionProblem& problem, NamedTensor table, NamedTensor pages) {
  RequireIndices(table);
  RequireRank(table, 2);
  RequireShape(table, {problem.q.size(0), table.tensor.size(1)});
  if (problem.k.size(1) == 0) {
    RefuseValue(pages.name, " is ", pages.tensor.shape(), "; expected pages of 1 slot or more");
  }
  std::int64_t& slots = problem.layout.most_keys;
  if (__builtin_mul_overflow(Extent(table.tensor, 1), Extent(problem.k, 1), &slots) ||
      slots >= KeyWindow::kUnlimited) {
    RefuseValue(table.name, " is ", table.tensor.shape(), "; its slots overflow int64");
  }
  problem.layout.block_table = NamedIndices{table.name, table.tensor};
}

void SetAlibiSlopes(AttentionProblem& problem, const std::optional<Tensor>& slopes) {
  if (!slopes) return;
  RequireDtype({"alibi_slopes", *slopes}, DataType::kFloat32);
  const Tensor::Shape shape{problem.q.size(0), problem.q.size(2)};
  if (slopes->shape() != shape && slopes->shape() != Tensor::Shape{shape[1]}) {
    RefuseValue("alibi_slopes is ", slopes->shape(), "; expected [", shape[1], "] or ", shape);
  }
  problem.alibi_slopes = BroadcastTo(*slopes, shape);
}

void SetFloat8(AttentionProblem& problem, Float8 format, const std::optional<Tensor>& k_scale,
               const std::optional<Tensor>& v_scale) {
  const auto check = [&](const char* name, const std::optional<Tensor>& scales) {
    if (!scales) RefuseValue(name, " is absent; expected it with an fp8 kv_cache_dtype");
    return CheckScalesOfHeads({name, *scales}, problem.k.size(-2));
  };
  problem.float8 = Float8Cache{format, check("k_scale", k_scale), check("v_scale", v_scale)};
}

Tensor Repeated(const Tensor& tensor, std::size_t count) {
  Tensor::Shape shape{count};
  for (const Tensor::Size extent : tensor.shape()) shape.push_back(extent);
  return BroadcastTo(tensor, shape);
}

Tensor SwapTokensAndHeads(const Tensor& tensor) {
  Tensor::Shape shape = tensor.shape();
  Tensor::Strides strides = tensor.strides();
  const std::size_t axis = shape.size() - 3;
  std::swap(shape[axis], shape[axis + 1]);
  std::swap(strides[axis], strides[axis + 1]);
  return tensor.View(shape, strides);
}

}  // namespace infini::ops::attention
