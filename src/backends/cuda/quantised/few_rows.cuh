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

/// A thread's sums, and the rows that they are of.
template <int kHeight>
struct TileSums {
  /// Calls `visit(row of the staged ones, its sums)` for those in use.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachRow(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < kHeight; ++i) {
      if (i == 0 || i < rows) visit(first_row + i, sums[i]);
    }
  }

  /// Adds the products of a step of floats.
  INFINI_OPS_KERNEL_INLINE void Add(const Staged& staged, int step, int block,
                                    const float (&weights)[kQuad][kStepSize]) {
    ForEachRow([&](std::int64_t row, float (&own)[kQuad]) {
      const Pack<float> values = staged.At<float>(row, step, block);
#pragma unroll
      for (int i = 0; i < kStepSize; ++i) {
#pragma unroll
        for (int c = 0; c < kQuad; ++c) own[c] = fmaf(values[i], weights[c][i], own[c]);
      }
    });
  }

  std::int64_t first_row;
  int rows;
  float sums[kHeight][kQuad];
};

/// `Weights` has `Of(tile)`, which gives a matrix with a number of `blocks`, and
/// `AddBlock(matrix, first column of the quad, block, staged, sums)`.
template <class Weights, int kHeight>
__global__ void __launch_bounds__(kBlockThreads)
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
      TileSums<kHeight> own{index * kHeight, tile.rows, {}};
      for (int block = depth; block < matrix.blocks; block += kDepthThreads) {
        Weights::AddBlock(matrix, first_column + quad, block, staged, own);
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
