#include "ops/cache_write.h"

#include <algorithm>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/cache_elements.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"
#include "ops/host_values.h"

namespace infini::ops::cpu {
namespace {

bool ConvertsHeads(const CacheWriteProblem& problem) {
  return problem.key.cache.dtype() != problem.key.source.dtype();
}

/// `to` is the head's place in the cache.
void StoreHead(const Tensor& cache, const char* from, std::int64_t from_stride, char* to) {
  const std::int64_t bytes = ElementBytes(cache);
  const std::int64_t x = Extent(cache, 4);
  for (std::int64_t group = 0; group < Extent(cache, 3); ++group) {
    CopyStrided(cache.dtype(), x, from + group * x * from_stride * bytes, from_stride,
                to + group * cache.stride(3) * bytes, cache.stride(4));
  }
}

/// If heads are converted, each buffer has room for one, as whole vectors of floats.
void WriteHeads(const CacheWriteProblem& problem, const CacheSide& side, std::int64_t begin,
                std::int64_t end, float* widened, char* rounded) {
  const Tensor& source = side.source;
  const Tensor& cache = side.cache;
  if (begin >= end || source.numel() == 0) return;
  const HostIndices slots = IndicesOf(problem);

  for (std::int64_t token = 0; token < Extent(source, 0); ++token) {
    const std::int64_t slot = slots[token];
    if (slot < 0) continue;
    const std::int64_t place = OffsetOf(cache, slot, 2);
    for (std::int64_t head = begin; head < end; ++head) {
      char* to = cache.data_as<char>() + (place + head * cache.stride(2)) * ElementBytes(cache);
      if (ConvertsHeads(problem)) {
        RoundToElements({cache.dtype(), problem.float8},
                        ReadAs(source, token * Extent(source, 1) + head, widened),
                        Extent(source, 2), problem.float8 ? ScaleOfHead(side.scale, head) : 1,
                        rounded);
        StoreHead(cache, rounded, 1, to);
      } else {
        const std::int64_t offset = token * source.stride(0) + head * source.stride(1);
        StoreHead(cache, source.data_as<char>() + offset * ElementBytes(source), source.stride(2),
                  to);
      }
    }
  }
}

}  // namespace

template <>
void Run<kIsa>(const CacheWriteProblem& problem) {
  const Tensor& keys = problem.key.source;
  const Tensor& values = problem.value.source;
  // Threads share out heads, not tokens, so that of two tokens with one slot the later always
  // stays.
  const std::int64_t key_heads = Extent(keys, 1);
  const auto bytes = static_cast<double>((keys.numel() + values.numel()) * keys.element_size());
  const std::int64_t heads = key_heads + Extent(values, 1);
  const std::int64_t width = std::max(Extent(keys, 2), Extent(values, 2));
  const std::int64_t buffer =
      ConvertsHeads(problem) ? BytesOf<float>(RoundUp(width, kLanes<float>)) : 0;
  const ScratchParts parts({buffer, buffer});
  const Scratch scratch(parts.bytes(), ThreadsFor(bytes, grain::kMovedBytes, heads));
  ParallelFor(heads, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
    const auto buffers = parts.In(memory);
    auto* const widened = static_cast<float*>(buffers[0]);
    auto* const rounded = static_cast<char*>(buffers[1]);
    WriteHeads(problem, problem.key, begin, std::min(end, key_heads), widened, rounded);
    WriteHeads(problem, problem.value, std::max(begin, key_heads) - key_heads, end - key_heads,
               widened, rounded);
  });
}

}  // namespace infini::ops::cpu
