#include "core/dtypes.h"
#include "core/errors.h"
#include "ops/cache_write.h"

namespace infini::ops {
namespace {

/// The view `[blocks, P, H, D / x, x]`.
Tensor InCommonOrder(const Tensor& cache, const CacheLayout& layout) {
  Tensor::Shape shape;
  Tensor::Strides strides;
  const auto append = [&](Tensor::Index axis) {
    shape.push_back(cache.size(axis));
    strides.push_back(cache.stride(axis));
  };
  append(0);
  append(layout.slot_axis);
  append(layout.head_axis);
  if (layout.rank == 4) {
    shape.push_back(1);
    strides.push_back(0);
  }
  for (Tensor::Index axis = 1; axis < std::ssize(cache.shape()); ++axis) {
    if (axis != layout.slot_axis && axis != layout.head_axis) append(axis);
  }
  return cache.View(shape, strides);
}

CacheSide CheckSide(const CacheArguments& side, Tensor::Size tokens) {
  const Tensor& source = side.source.tensor;
  RequireRank(side.source, 3);
  RequireRank(side.cache, side.layout.rank);
  if (source.size(0) < tokens) {
    RefuseValue(side.source.name, " is ", source.shape(), "; expected at least the ", tokens,
                " tokens of slot_mapping");
  }
  const Tensor cache = InCommonOrder(side.cache.tensor, side.layout);
  if (cache.size(2) != source.size(1) || cache.size(3) * cache.size(4) != source.size(2)) {
    RefuseValue(side.cache.name, " is ", side.cache.tensor.shape(), "; expected ",
                side.layout.description, " with H = ", source.size(1), " and D = ", source.size(2),
                ", as ", side.source.name, " has");
  }
  return {source.View({tokens, source.size(1), source.size(2)}, source.strides()), cache, {}};
}

}  // namespace

CacheWriteProblem CheckCacheWrite(const CacheArguments& key, const CacheArguments& value,
                                  const Tensor& slot_mapping, std::optional<Float8> float8) {
  RequireIndices({"slot_mapping", slot_mapping});
  RequireRank({"slot_mapping", slot_mapping}, 1);
  RequireSameDtype(value.source, key.source);
  const DataType dtype = key.source.tensor.dtype();
  if (float8) {
    if (!ModelTypes::Contains(dtype)) {
      RefuseType(key.source.name, " is ", dtype,
                 "; an fp8 cache needs float16, bfloat16 or float32");
    }
    RequireDtype(key.cache, DataType::kUInt8);
  } else if (!ModelTypes::Contains(dtype) || !ModelTypes::Contains(key.cache.tensor.dtype())) {
    RequireSameDtype(key.cache, key.source);
  }
  RequireSameDtype(value.cache, key.cache);

  const CacheWriteProblem problem{CheckSide(key, slot_mapping.size(0)),
                                  CheckSide(value, slot_mapping.size(0)), slot_mapping, float8};
  const Tensor& keys = problem.key.cache;
  const Tensor& values = problem.value.cache;
  if (values.size(0) != keys.size(0) || values.size(1) != keys.size(1)) {
    RefuseValue(value.cache.name, " has ", values.size(0), " blocks of ", values.size(1),
                " slots; expected ", keys.size(0), " of ", keys.size(1), ", as ", key.cache.name,
                " has");
  }
  return problem;
}

HostIndices IndicesOf(const CacheWriteProblem& problem) {
  const Tensor& cache = problem.key.cache;
  return {"slot_mapping", problem.slots, Extent(cache, 0) * Extent(cache, 1), "slots of the caches",
          NegativeIndex::kSkipped};
}

void CheckValues(const CacheWriteProblem& problem) { IndicesOf(problem).CheckAll(); }

}  // namespace infini::ops
