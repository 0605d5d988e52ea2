#include "ops/cache_write.h"

#include <cstdint>

#include "backends/aten/error_flags.h"
#include "backends/aten/float8.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

void WriteSide(const CacheWriteProblem& problem, const CacheSide& side, const Places& slots) {
  if (side.source.numel() == 0) return;
  at::Tensor heads = Read(side.source);
  if (problem.float8) heads = EncodeFloat8(heads, *problem.float8, side.scale);
  Update(side.cache,
         [&](at::Tensor& cache) { Put(cache, slots, heads.unflatten(2, cache.sizes().slice(3))); });
}

}  // namespace

template <>
void Run(const CacheWriteProblem& problem, const Launch& launch) {
  const std::int64_t page_size = Extent(problem.key.cache, 1);
  RunOn(problem.slots.device(), launch, [&] {
    const at::Tensor slots = ReadIntegers(problem.slots);
    const at::Tensor is_bad = slots.ge(Extent(problem.key.cache, 0) * page_size);
    // A uint64 past the range of int64 reads as negative, but does not ask to be skipped.
    if (IsUnsigned(problem.slots.dtype())) is_bad.logical_or_(slots.lt(0));
    FlagAny(Fault::kSlot, is_bad);
    if (page_size == 0) return;
    const Places places{slots.div(page_size, "floor"), slots.remainder(page_size)};
    WriteSide(problem, problem.key, places);
    WriteSide(problem, problem.value, places);
  });
}

}  // namespace infini::ops::aten
