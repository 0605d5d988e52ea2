// A thread takes one place within a block through all rows of the mapping. So the rows apply in
// order, with no barrier.

#include "backends/common/runtime.h"
#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/pack.cuh"
#include "ops/copy_blocks.h"

namespace infini::ops::cuda {
namespace {

struct BlockMapping {
  AnyMatrix pairs;
  std::int64_t rows;
  std::int64_t blocks;
  ErrorFlag bad_block;
};

template <class T, int kWidth>
__global__ void __launch_bounds__(kBlockThreads)
    CopyBlocksKernel(T* cache, std::int64_t pitch, StridedGeometry<1, kWidth> block,
                     std::int64_t packs, BlockMapping mapping) {
  for (std::int64_t item = FirstItem(); item < packs; item += GridThreads()) {
    std::int64_t offset[1];
    block.Locate(item, offset);
    const auto in_block = [&](std::int64_t index) {
      return reinterpret_cast<Pack<T, kWidth>*>(cache + index * pitch + offset[0]);
    };
    for (std::int64_t row = 0; row < mapping.rows; ++row) {
      const auto from = mapping.pairs.Read<std::int64_t>(IndexTypes{}, row, 0);
      const auto to = mapping.pairs.Read<std::int64_t>(IndexTypes{}, row, 1);
      if (from >= 0 && from < mapping.blocks && to >= 0 && to < mapping.blocks) {
        *in_block(to) = *in_block(from);
      } else if (item == 0) {
        *mapping.bad_block = 1;
      }
    }
  }
}

template <class T, int kWidth>
void LaunchCopies(const Tensor& block, std::int64_t pitch, const BlockMapping& mapping,
                  void* stream) {
  const auto packs = static_cast<std::int64_t>(block.numel() / kWidth);
  Launch(CopyBlocksKernel<T, kWidth>, DivideRoundingUp(packs, kBlockThreads), stream,
         block.data_as<T>(), pitch, StridedGeometry<1, kWidth>({&block}), packs, mapping);
}

}  // namespace

template <>
bool NeedsFloat64(const CopyBlocksProblem& /*problem*/) {
  return false;
}

template <>
void Run(const CopyBlocksProblem& problem, const Handle& handle) {
  const Device& device = problem.mapping.device();
  const accelerator::DeviceScope scope(device.index());
  const BlockMapping mapping{AnyMatrix(problem.mapping), Extent(problem.mapping, 0),
                             Extent(problem.caches.front(), 0),
                             ErrorFlagFor(Fault::kBlock, device)};
  for (const Tensor& cache : problem.caches) {
    Tensor::Shape shape = cache.shape();
    shape[0] = 1;
    Tensor block = cache.View(shape, cache.strides());
    if (block.numel() == 0) continue;
    MergeDimensions({&block});
    const std::int64_t pitch = cache.stride(0);
    VisitType(UIntTypes{}, UnsignedLike(cache.dtype()), [&](auto element) {
      using T = decltype(element);
      if (pitch % kPackWidth<T> == 0 && ConsistsOfPacks(block, kPackWidth<T>)) {
        LaunchCopies<T, kPackWidth<T>>(block, pitch, mapping, handle.stream());
      } else {
        LaunchCopies<T, 1>(block, pitch, mapping, handle.stream());
      }
    });
  }
}

}  // namespace infini::ops::cuda
