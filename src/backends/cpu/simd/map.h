#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_MAP_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_MAP_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/bundle.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Reads up to `count` elements, and gives zeros past them.
template <class T>
INFINI_OPS_SIMD_INLINE Bundle<ComputeType<T>> LoadBundle(const T* from, std::int64_t count) {
  Bundle<ComputeType<T>> bundle;
  INFINI_OPS_UNROLL for (int j = 0; j < kBundleVectors; ++j) {
    const std::int64_t at = j * kLanes<T>;
    bundle.vectors[j] = at < count ? Load(from + at, count - at) : Wide<T>{};
  }
  return bundle;
}

template <class T>
INFINI_OPS_SIMD_INLINE void StoreBundle(T* to, const Bundle<ComputeType<T>>& bundle,
                                        std::int64_t count) {
  INFINI_OPS_UNROLL for (int j = 0; j < kBundleVectors; ++j) {
    const std::int64_t at = j * kLanes<T>;
    if (at < count) Store(to + at, bundle.vectors[j], count - at);
  }
}

template <class T>
inline constexpr std::int64_t kBundleElements = kBundleVectors * kLanes<T>;

/// The processor's own prefetcher stops at each page, and arithmetic keeps it from running ahead.
template <class T>
INFINI_OPS_SIMD_INLINE void PrefetchAhead(const T* current) {
  // About what a core has in flight from memory; 1 to 4 KiB do equally well.
  constexpr std::int64_t kAheadBytes = 2048;
  PrefetchElements<1, kBundleElements<T>>(current, kAheadBytes / kBytes<T>);
}

template <class Function>
struct Mapping {
  Function function;
  /// Prefetching what is in L2 already only costs.
  bool prefetches;
};

/// `count` is a whole number of bundles.
template <class T, class Function, class... Inputs>
[[gnu::noinline]] void MapBundles(const Mapping<Function>& shared, std::int64_t count, T* out,
                                  const Inputs*... inputs) {
  // A copy, which stores through `out` can't be suspected of changing.
  const auto [function, prefetches] = shared;
  constexpr std::int64_t kStep = kBundleElements<T>;
  for (std::int64_t i = 0; i < count; i += kStep) {
    if (prefetches) (PrefetchAhead(out + i), ..., PrefetchAhead(inputs + i));
    StoreBundle(out + i, function(LoadBundle(inputs + i, kStep)...), kStep);
  }
}

/// The tail goes through the same instructions as the body, so position never changes a result.
template <class T, class Function, std::size_t... kInput>
void MapSpan(const void* erased_mapping, void* erased_out, const void* const* erased_inputs,
             std::int64_t count) {
  const auto& mapping = *static_cast<const Mapping<Function>*>(erased_mapping);
  const T* const inputs[] = {static_cast<const T*>(erased_inputs[kInput])...};
  T* const out = static_cast<T*>(erased_out);
  const std::int64_t tail = count % kBundleElements<T>;
  const std::int64_t body = count - tail;
  MapBundles(mapping, body, out, inputs[kInput]...);
  if (tail == 0) return;

  alignas(kVectorBytes) T padded[sizeof...(kInput)][kBundleElements<T>] = {};
  (std::copy_n(inputs[kInput] + body, tail, padded[kInput]), ...);
  MapBundles(mapping, kBundleElements<T>, padded[0], padded[kInput]...);
  std::copy_n(padded[0], tail, out + body);
}

/// `out = function(inputs...)` for tensors of `T`, with `function` on bundles.
template <class T, class Function, class... Inputs>
void Map(const Function& function, std::int64_t elements_per_thread, const Tensor& out,
         const Inputs&... inputs) {
  static_assert(sizeof...(Inputs) <= kMostElementwiseInputs);
  const Mapping<Function> mapping{
      function, static_cast<std::int64_t>(out.numel()) * kBytes<T> > L2CacheBytes()};
  [&]<std::size_t... kInput>(std::index_sequence<kInput...>) {
    ForEachSpan({MapSpan<T, Function, kInput...>, &mapping, elements_per_thread}, out,
                {&inputs...});
  }(std::index_sequence_for<Inputs...>{});
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_MAP_H_
