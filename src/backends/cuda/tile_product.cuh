#ifndef INFINI_OPS_BACKENDS_CUDA_TILE_PRODUCT_CUH_
#define INFINI_OPS_BACKENDS_CUDA_TILE_PRODUCT_CUH_

// A plain product through shared memory, for operands that no vendor's BLAS can read.

#include <cstdint>

#include "backends/cuda/launch.cuh"

namespace infini::ops::cuda {

inline constexpr int kTileRows = 16;
inline constexpr int kTileColumns = 32;

/// A block of `kBlockThreads` calls it for one tile, whose rows and columns count from 0.
///
/// `left(row, i)` and `right(column, i)` give a `Value` for each `i` below `depth`. Each sum starts
/// from 0 and takes `add(sum, left, right)` in that order, and goes to `write(row, column, sum)`.
template <class Value, class Left, class Right, class Add, class Write>
INFINI_OPS_KERNEL_INLINE void MultiplyTile(int rows, int columns, std::int64_t depth,
                                           const Left& left, const Right& right, const Add& add,
                                           const Write& write) {
  constexpr int kStep = 32;
  constexpr int kLines = kBlockThreads / kStep;
  constexpr int kOwnRows = kTileRows / kLines;
  static_assert(kStep == kTileColumns);
  // One more than a step, so that neighbouring columns lie in different banks.
  __shared__ Value lefts[kTileRows][kStep + 1];
  __shared__ Value rights[kTileColumns][kStep + 1];
  // A thread loads the `lane`-th value of every few lines, and sums column `lane` of as many rows.
  const auto lane = static_cast<int>(threadIdx.x % kStep);
  const auto line = static_cast<int>(threadIdx.x / kStep);

  Value sums[kOwnRows] = {};
  for (std::int64_t first = 0; first < depth; first += kStep) {
    const std::int64_t at = first + lane;
    for (int row = line; row < kTileRows; row += kLines) {
      lefts[row][lane] = row < rows && at < depth ? left(row, at) : Value{};
    }
    for (int column = line; column < kTileColumns; column += kLines) {
      rights[column][lane] = column < columns && at < depth ? right(column, at) : Value{};
    }
    __syncthreads();
    for (int i = 0; i < kStep && line < rows; ++i) {
      const Value factor = rights[lane][i];
#pragma unroll
      for (int own = 0; own < kOwnRows; ++own) {
        sums[own] = add(sums[own], lefts[line + own * kLines][i], factor);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int own = 0; own < kOwnRows; ++own) {
    if (line + own * kLines < rows && lane < columns) write(line + own * kLines, lane, sums[own]);
  }
}

/// How much of a tile of `size` that starts at `first` lies before `end`.
INFINI_OPS_KERNEL_INLINE int PartBefore(std::int64_t end, std::int64_t first, int size) {
  if (end <= first) return 0;
  return end - first < size ? static_cast<int>(end - first) : size;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_TILE_PRODUCT_CUH_
