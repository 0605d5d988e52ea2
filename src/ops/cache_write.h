#ifndef INFINI_OPS_OPS_CACHE_WRITE_H_
#define INFINI_OPS_OPS_CACHE_WRITE_H_

#include <optional>

#include "core/checks.h"
#include "infini/ops/operators/reshape_and_cache.h"
#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "ops/cache_format.h"
#include "ops/host_values.h"

namespace infini::ops {

/// The keys or the values of a call. Element d of a head goes to `[d / x, d % x]` of the cache.
struct CacheSide {
  /// `[T, H, D]`
  Tensor source;
  /// `[blocks, P, H, D / x, x]`. Most layouts have x = D.
  Tensor cache;
  /// float32: one, or one for each head. Read only for `float8`.
  Tensor scale;
};

/// Token t goes to `cache[slots[t] / P, slots[t] % P]`, unless its slot is negative. The sides
/// agree in dtypes, T, blocks and P; H, D and x may differ.
struct CacheWriteProblem {
  CacheSide key;
  CacheSide value;
  /// `[T]`, of one of `IndexTypes`.
  Tensor slots;
  /// If given, the sources are float16, bfloat16 or float32, and the uint8 caches get them over
  /// their scales, in this format. If not, sources and caches share any dtype, or each have
  /// one of those three.
  std::optional<Float8> float8;

  bool empty() const { return key.source.numel() == 0 && value.source.numel() == 0; }
};

CacheWriteProblem Check(const Arguments<ReshapeAndCache>& args);
CacheWriteProblem Check(const Arguments<ReshapeAndCacheFlash>& args);
HostIndices IndicesOf(const CacheWriteProblem& problem);
void CheckValues(const CacheWriteProblem& problem);

/// Which dimensions of a cache hold what. The first is always the block, and the rest of them hold
/// a head's elements.
struct CacheLayout {
  const char* description;
  std::size_t rank;
  Tensor::Index slot_axis;
  Tensor::Index head_axis;
};

/// One side as its operator names it and lays it out.
struct CacheArguments {
  NamedTensor source;
  NamedTensor cache;
  CacheLayout layout;
};

/// Leaves the scales to the caller.
CacheWriteProblem CheckCacheWrite(const CacheArguments& key, const CacheArguments& value,
                                  const Tensor& slot_mapping, std::optional<Float8> float8 = {});

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CACHE_WRITE_H_
