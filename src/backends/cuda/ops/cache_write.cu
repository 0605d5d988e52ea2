#include "backends/common/workspace.h"
#include "backends/cuda/cache_elements.cuh"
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
};

Side SideOf(const CacheWriteProblem& problem, const CacheSide& side, int width,
            accelerator::Workspace& workspace) {
  const Tensor& slots = problem.slots;
  const Tensor& source = side.source;
  const Tensor& cache = side.cache;
  const Tensor::Shape shape{source.size(0), cache.size(2), cache.size(3), cache.size(4)};
  const Tensor::Stride step = source.stride(2);
  const bool slots_are_aligned = cache.stride(0) % width == 0 && cache.stride(1) % width == 0;
  const RowRange all_slots{Extent(cache, 0) * Extent(cache, 1),
                           ErrorFlagFor(Fault::kSlot, slots.device()),
                           /*skips_negative=*/IntTypes::Contains(slots.dtype())};
  const Tensor scales = problem.float8 ? ScalesAsVector(side.scale, shape[1], workspace)
                                       : source.View({shape[1]}, {0});
  const Lookup lookup = Lookup::Of(
      source.View(shape, {source.stride(0), source.stride(1), Extent(cache, 4) * step, step}),
      cache.View(shape, {0, cache.stride(2), cache.stride(3), cache.stride(4)}),
      slots.View(shape, {slots.stride(0), 0, 0, 0}),
      scales.View(shape, {0, scales.stride(0), 0, 0}), all_slots, slots_are_aligned ? width : 1);
  return {lookup, cache.stride(0), cache.stride(1)};
}

/// An encoding's `Store` writes a pack at `offset` in the cache.
struct KeepBits {
  template <class Bits, int kWidth>
  INFINI_OPS_KERNEL_INLINE void Store(const Lookup& lookup, const Lookup::Item& /*item*/,
                                      std::int64_t offset, const Pack<Bits, kWidth>& pack) const {
    StorePack<Bits, kWidth>(lookup.table.As<Bits>() + offset, Identity{}, pack);
  }
};

struct Convert {
  Float8Codec codec;

  template <class Source, int kWidth>
  INFINI_OPS_KERNEL_INLINE void Store(const Lookup& lookup, const Lookup::Item& item,
                                      std::int64_t offset, const Pack<Source, kWidth>& pack) const {
    VisitTypeOnDevice(CacheTypes{}, lookup.table.dtype, [&](auto element) {
      using Cached = decltype(element);
      Native<Cached>* const to = lookup.table.As<Cached>() + offset;
      if constexpr (std::is_same_v<Cached, std::uint8_t>) {
        const float scale = lookup.scales.As<float>()[item.in_scales];
        StorePack<Cached, kWidth>(to, [&](float x) { return codec.Encode(x / scale); }, pack);
      } else {
        StorePack<Cached, kWidth>(to, Identity{}, pack);
      }
    });
  }
};

template <class Source, class Encoding>
__global__ void __launch_bounds__(kBlockThreads)
    ScatterKernel(BothSides<Side> both, Divisor slots_per_block, Encoding encoding) {
  both.ForEachItem([&](const Side& side, const Lookup::Item& item) {
    std::int64_t block = item.row;
    const std::int64_t slot = slots_per_block.Split(block);
    const std::int64_t offset = block * side.block_stride + slot * side.slot_stride + item.in_row;
    const Native<Source>* from = side.lookup.dense.As<Source>() + item.in_dense;
    if (side.lookup.in_packs) {
      encoding.Store(side.lookup, item, offset, LoadPack<Source, kPackWidth<Source>>(from, false));
    } else {
      encoding.Store(side.lookup, item, offset, LoadPack<Source, 1>(from, false));
    }
  });
}

template <class Types, class Encoding>
void Scatter(const CacheWriteProblem& problem, DataType source_dtype, Encoding encoding,
             accelerator::Workspace& workspace) {
  VisitType(Types{}, source_dtype, [&](auto element) {
    using Source = decltype(element);
    const BothSides<Side> both{{SideOf(problem, problem.key, kPackWidth<Source>, workspace),
                                SideOf(problem, problem.value, kPackWidth<Source>, workspace)}};
    Launch(ScatterKernel<Source, Encoding>, both.Blocks(), workspace.stream(), both,
           Divisor(Extent(problem.key.cache, 1)), encoding);
  });
}

}  // namespace

template <>
bool NeedsFloat64(const CacheWriteProblem& /*problem*/) {
  return false;
}

template <>
void Run(const CacheWriteProblem& problem, const Handle& handle) {
  accelerator::Workspace workspace(problem.slots.device(), handle);
  const DataType dtype = problem.key.source.dtype();
  if (problem.key.cache.dtype() == dtype) {
    return Scatter<UIntTypes>(problem, UnsignedLike(dtype), KeepBits{}, workspace);
  }
  const Convert convert{problem.float8 ? Float8Codec(*problem.float8) : Float8Codec()};
  Scatter<ModelTypes>(problem, dtype, convert, workspace);
}

}  // namespace infini::ops::cuda
