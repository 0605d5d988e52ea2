#include "ops/copy_blocks.h"

#include "backends/cpu/elementwise.h"
#include "backends/cpu/every_isa.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

void CopyWithin(const Tensor& cache, const HostIndices& mapping) {
  if (cache.numel() == 0) return;
  Tensor::Shape shape = cache.shape();
  shape[0] = 1;
  const auto block_at = [&](std::int64_t entry) {
    return cache.View(shape, cache.strides(), mapping[entry] * cache.stride(0));
  };
  for (std::int64_t row = 0; row < Extent(mapping.tensor, 0); ++row) {
    CopyTensor(block_at(2 * row), block_at(2 * row + 1));
  }
}

void CopyMappedBlocks(const CopyBlocksProblem& problem) {
  const HostIndices mapping = IndicesOf(problem);
  double bytes = 0;
  for (const Tensor& cache : problem.caches) {
    bytes += static_cast<double>(cache.numel() * cache.element_size());
  }
  bytes *= static_cast<double>(problem.mapping.size(0)) / static_cast<double>(mapping.limit);
  // Threads share out caches, not rows, since one row may read what an earlier one wrote.
  const std::int64_t caches = std::ssize(problem.caches);
  ParallelFor(caches, ThreadsFor(bytes, grain::kMovedBytes, caches),
              [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t i = begin; i < end; ++i) CopyWithin(problem.caches[i], mapping);
              });
}

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(CopyBlocksProblem, CopyMappedBlocks)

}  // namespace infini::ops::cpu
