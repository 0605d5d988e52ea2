#include "ops/cache_write.h"

#include <algorithm>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/simd.h"
#include "backends/cpu/threads.h"
#include "ops/host_values.h"

namespace infini::ops::cpu {
namespace {

/// As many bytes as `Floats` has lanes.
using Bytes = VectorOf<std::uint8_t, kLanes<float>>::Type;

/// Writes whole vectors: `to` has room for them.
template <Float8 kFormat>
void Quantize(const CacheSide& side, const char* head, char* to) {
  const std::int64_t width = Extent(side.source, 2);
  const std::int64_t stride = side.source.stride(2);
  const float scale = *side.scale.data_as<const float>();
  VisitType(ModelTypes{}, side.source.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < width; i += kLanes<T>) {
      const T* from = reinterpret_cast<const T*>(head) + i * stride;
      const Floats values = stride == 1 ? Load(from, width - i) : Gather(from, width - i, stride);
      const Words codes = RoundToFloat8<kFormat, Words>(values / scale);
      const auto bytes = __builtin_convertvector(codes, Bytes);
      std::memcpy(to + i, &bytes, sizeof(bytes));
    }
  });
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

void WriteHeads(const CacheWriteProblem& problem, const CacheSide& side, std::int64_t begin,
                std::int64_t end, char* quantized) {
  const Tensor& source = side.source;
  const Tensor& cache = side.cache;
  if (begin >= end || source.numel() == 0) return;
  const auto quantize =
      problem.float8 == Float8::kE4M3 ? Quantize<Float8::kE4M3> : Quantize<Float8::kE5M2>;
  const HostIndices slots = IndicesOf(problem);

  for (std::int64_t token = 0; token < Extent(source, 0); ++token) {
    const std::int64_t slot = slots[token];
    if (slot < 0) continue;
    const std::int64_t place = OffsetOf(cache, slot, 2);
    for (std::int64_t head = begin; head < end; ++head) {
      const char* from =
          source.data_as<char>() +
          (token * source.stride(0) + head * source.stride(1)) * ElementBytes(source);
      char* to = cache.data_as<char>() + (place + head * cache.stride(2)) * ElementBytes(cache);
      if (problem.float8) {
        quantize(side, from, quantized);
        StoreHead(cache, quantized, 1, to);
      } else {
        StoreHead(cache, from, source.stride(2), to);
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
  const Scratch scratch(problem.float8 ? RoundUp(width, kLanes<float>) : 0,
                        ThreadsFor(bytes, grain::kMovedBytes, heads));
  ParallelFor(heads, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
    auto* quantized = static_cast<char*>(memory);
    WriteHeads(problem, problem.key, begin, std::min(end, key_heads), quantized);
    WriteHeads(problem, problem.value, std::max(begin, key_heads) - key_heads, end - key_heads,
               quantized);
  });
}

}  // namespace infini::ops::cpu
