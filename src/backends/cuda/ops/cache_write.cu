#include "backends/common/runtime.h"
#include "backends/cuda/lookup.cuh"
#include "backends/cuda/operators.h"
#include "ops/cache_write.h"

namespace infini::ops::cuda {
namespace {

/// The rows of its lookup are the cache's slots.
struct Side {
  Lookup lookup;
  std::int64_t block_stride;
  std::int64_t slot_stride;
  const float* scale;
};

Side SideOf(const CacheSide& side, const Tensor& slots, int width) {
  const Tensor& source = side.source;
  const Tensor& cache = side.cache;
  const Tensor::Shape shape{source.size(0), cache.size(2), cache.size(3), cache.size(4)};
  const Tensor::Stride step = source.stride(2);
  const bool slots_are_aligned = cache.stride(0) % width == 0 && cache.stride(1) % width == 0;
  const RowRange all_slots{Extent(cache, 0) * Extent(cache, 1),
                           ErrorFlagFor(Fault::kSlot, slots.device()),
                           /*skips_negative=*/IntTypes::Contains(slots.dtype())};
  const Lookup lookup = Lookup::Of(
      source.View(shape, {source.stride(0), source.stride(1), Extent(cache, 4) * step, step}),
      cache.View(shape, {0, cache.stride(2), cache.stride(3), cache.stride(4)}),
      slots.View(shape, {slots.stride(0), 0, 0, 0}), all_slots, slots_are_aligned ? width : 1);
  return {lookup, cache.stride(0), cache.stride(1), side.scale.data_as<const float>()};
}

struct KeepBits {
  INFINI_OPS_KERNEL_INLINE Identity For(const Side& /*side*/) const { return {}; }
};

struct Quantize {
  Float8 format;

  INFINI_OPS_KERNEL_INLINE auto For(const Side& side) const {
    return [is_e4m3 = format == Float8::kE4M3, scale = *side.scale](float value) {
      const float scaled = value / scale;
      return static_cast<std::uint8_t>(is_e4m3
                                           ? RoundToFloat8<Float8::kE4M3, std::uint32_t>(scaled)
                                           : RoundToFloat8<Float8::kE5M2, std::uint32_t>(scaled));
    };
  }
};

template <class Cached, class Source, class Encoding>
__global__ void __launch_bounds__(kBlockThreads)
    ScatterKernel(BothSides<Side> both, Divisor slots_per_block, Encoding encoding) {
  both.ForEachItem([&](const Side& side, const Lookup::Item& item) {
    std::int64_t block = item.row;
    const std::int64_t slot = slots_per_block.Split(block);
    Cached* to = side.lookup.table.As<Cached>() + block * side.block_stride +
                 slot * side.slot_stride + item.in_row;
    const Native<Source>* from = side.lookup.dense.As<Source>() + item.in_dense;
    constexpr int kWidth = kPackWidth<Source>;
    if (side.lookup.in_packs) {
      StorePack<Cached, kWidth>(to, encoding.For(side), LoadPack<Source, kWidth>(from, false));
    } else {
      StorePack<Cached, 1>(to, encoding.For(side), LoadPack<Source, 1>(from, false));
    }
  });
}

template <class Cached, class Source, class Encoding>
void Scatter(const CacheWriteProblem& problem, Encoding encoding, void* stream) {
  const BothSides<Side> both{{SideOf(problem.key, problem.slots, kPackWidth<Source>),
                              SideOf(problem.value, problem.slots, kPackWidth<Source>)}};
  Launch(ScatterKernel<Cached, Source, Encoding>, both.Blocks(), stream, both,
         Divisor(Extent(problem.key.cache, 1)), encoding);
}

}  // namespace

template <>
bool NeedsFloat64(const CacheWriteProblem& /*problem*/) {
  return false;
}

template <>
void Run(const CacheWriteProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.slots.device().index());
  const DataType dtype = problem.key.source.dtype();
  if (problem.float8) {
    return VisitType(ModelTypes{}, dtype, [&](auto element) {
      Scatter<std::uint8_t, decltype(element)>(problem, Quantize{*problem.float8}, handle.stream());
    });
  }
  VisitType(UIntTypes{}, UnsignedLike(dtype), [&](auto bits) {
    Scatter<decltype(bits), decltype(bits)>(problem, KeepBits{}, handle.stream());
  });
}

}  // namespace infini::ops::cuda
