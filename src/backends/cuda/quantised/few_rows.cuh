#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_FEW_ROWS_CUH_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_FEW_ROWS_CUH_

// The product of staged rows with weights that are decoded in registers, and read once for a tile.
//
// A block of threads takes a tile and a panel. A thread takes one quad of it, and every
// `kDepthThreads`th block along K. So the order of a sum depends on K alone.

#include <cstdint>

#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/quantised/epilogue.cuh"
#include "backends/cuda/quantised/staged.cuh"

namespace infini::ops::cuda {

inline constexpr int kDepthThreads = kBlockThreads / kPanelVectors;

/// Blocks of threads on a multiprocessor: the most that leave each enough registers. Left to
/// itself, the compiler spills some.
template <int kHeight>
inline constexpr int kLeastResident = kHeight == 1 ? 3 : 2;

/// One row's part of a block, in scratch.
struct StagedRow {
  INFINI_OPS_KERNEL_INLINE Pack<float> operator[](int plane) const {
    return first_plane[std::int64_t{plane} * Staged::kRunBlocks];
  }

  const Pack<float>* first_plane;
};

/// A thread's sums, and the block of the rows that it has come to.
template <int kHeight, int kPlanes>
struct TileSums {
  /// Calls `visit(a StagedRow, its sums)` for the rows in use.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachRow(const Visit& visit) {
    constexpr std::int64_t kPitch = std::int64_t{kPlanes} * Staged::kRunBlocks;
#pragma unroll
    for (int i = 0; i < kHeight; ++i) {
      if (i == 0 || i < rows) visit(StagedRow{block + i * kPitch}, sums[i]);
    }
  }

  /// Adds the products of the steps of floats from `first` on.
  template <int kSteps>
  INFINI_OPS_KERNEL_INLINE void Add(int first, const float (&weights)[kSteps][kQuad][kStepSize]) {
    ForEachRow([&](StagedRow row, float (&own)[kQuad]) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const Pack<float> values = row[first + step];
#pragma unroll
        for (int i = 0; i < kStepSize; ++i) {
#pragma unroll
          for (int c = 0; c < kQuad; ++c) own[c] = fmaf(values[i], weights[step][c][i], own[c]);
        }
      }
    });
  }

  const Pack<float>* block;
  int rows;
  float sums[kHeight][kQuad];
};

/// `Weights` has the `kPlanes` of the staged rows; `Of(tile)`, which gives a matrix with a number
/// of `blocks`; and `AddBlock(matrix, first column of the quad, block, sums)`.
template <class Weights, int kHeight>
__global__ void __launch_bounds__(kBlockThreads, kLeastResident<kHeight>)
    FewRowsKernel(Weights weights, Staged staged, Tiles tiles, Divisor tile_count,
                  Epilogue epilogue) {
  // An odd pitch, so that the threads which add them up read from different banks.
  __shared__ float parts[kHeight * kPanelColumns][kDepthThreads + 1];
  const int thread = static_cast<int>(threadIdx.x);
  const int quad = thread % kPanelVectors * kQuad;
  const int depth = thread / kPanelVectors;
  const std::int64_t tasks = (epilogue.n + kPanelColumns - 1) / kPanelColumns * tiles.count;
  // Neighbouring tasks share a panel, which then comes from the cache.
  for (std::int64_t task = blockIdx.x; task < tasks; task += gridDim.x) {
    std::int64_t panel = task;
    const std::int64_t index = tile_count.Split(panel);
    const Tile tile = tiles[index];
    if (tile.rows == 0) continue;
    const auto matrix = weights.Of(tile);
    const std::int64_t first_column = panel * kPanelColumns;
    if (depth < matrix.blocks) {
      TileSums<kHeight, Weights::kPlanes> own{nullptr, tile.rows, {}};
      for (int block = depth; block < matrix.blocks; block += kDepthThreads) {
        own.block = staged.InTile<float>(index, block);
        Weights::AddBlock(matrix, first_column + quad, block, own);
      }
#pragma unroll
      for (int i = 0; i < kHeight * kQuad; ++i) {
        parts[i / kQuad * kPanelColumns + quad + i % kQuad][depth] = own.sums[i / kQuad][i % kQuad];
      }
    }
    __syncthreads();
    const int row = thread / kPanelColumns;
    const std::int64_t column = first_column + thread % kPanelColumns;
    if (row < tile.rows && column < epilogue.n) {
      const int count = matrix.blocks < kDepthThreads ? matrix.blocks : kDepthThreads;
      float sum = 0;
      for (int i = 0; i < count; ++i) sum += parts[thread][i];
      epilogue.Finish(index * kHeight + row, column, sum);
    }
    __syncthreads();  // The next task writes the same memory.
  }
}

template <class Weights>
void LaunchFewRows(const Weights& weights, const Staged& staged, const Tiles& tiles,
                   const Epilogue& epilogue, void* stream) {
  const std::int64_t tasks = DivideRoundingUp(epilogue.n, kPanelColumns) * tiles.count;
  if (tasks == 0) return;
  Launch(tiles.height == 1 ? FewRowsKernel<Weights, 1> : FewRowsKernel<Weights, Tiles::kHeight>,
         tasks, stream, weights, staged, tiles, Divisor(tiles.count), epilogue);
}

/// Stages the rows, and queues their product with quantised matrices.
void MultiplyFewRows(const RowSource& source, const Tiles& tiles, const Matrices& matrices,
                     Activations activations, const Epilogue& epilogue,
                     accelerator::Workspace& workspace);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_FEW_ROWS_CUH_
