#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_PREFILL_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_PREFILL_CUH_

// Attention for many rows, and for any head that the decode kernel does not take. Both products are
// of square float32 tiles in shared memory, through which a head of any size goes in turns.

#include <cstdint>

#include "backends/cuda/ops/attention/softmax.cuh"
#include "backends/cuda/ops/attention/task.cuh"

namespace infini::ops::cuda::attention::prefill {

// Two tiles fit in the 48 KiB that a kernel may declare.
inline constexpr int kSide = 64;
// Tiles of output that a block keeps in registers. A wider head has its scores computed again.
inline constexpr int kPanels = 2;
// About twice what an H100 runs at once.
inline constexpr BlockShape kShape{kSide, kPanels * kSide, 768};

// A thread has a quad of each of `kOwnRows` rows of a product: 128 FMAs for every 12 loads.
inline constexpr int kQuads = kSide / 4;
inline constexpr int kOwnRows = kSide * kQuads / kBlockThreads;

using BlockTask = Task<kSide, kSide, kPanels * kSide>;
/// The spare quad puts neighbouring rows in different banks.
using Tile = Quad[kSide][kQuads + 1];
using Share = Quad[kOwnRows];

INFINI_OPS_KERNEL_INLINE int FirstOwnRow() { return threadIdx.x / kQuads * kOwnRows; }
INFINI_OPS_KERNEL_INLINE int OwnQuad() { return threadIdx.x % kQuads; }

INFINI_OPS_KERNEL_INLINE float& At(Tile& tile, int row, int column) {
  return tile[row][column / 4].at[column % 4];
}

/// Fills the tile from the heads at `offsets`, from their column `first` on.
INFINI_OPS_KERNEL_INLINE void Stage(Tile& tile, const Operand& operand, const std::int64_t* offsets,
                                    std::int64_t first) {
  if (!operand.has_pieces) {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < kSide * kSide; i += kBlockThreads) {
      At(tile, i / kSide, i % kSide) = operand.ElementAt(offsets[i / kSide], first + i % kSide);
    }
    return;
  }
  VisitTypeOnDevice(CacheTypes{}, operand.dtype, [&](auto element) {
    using T = decltype(element);
    constexpr int kPiecesInRow = kSide / kPieceWidth;
    constexpr int kRowsAtOnce = kBlockThreads / kPiecesInRow;
    const int row = threadIdx.x / kPiecesInRow;
    const int column = threadIdx.x % kPiecesInRow * kPieceWidth;
    Piece<T> pieces[kSide / kRowsAtOnce];
#pragma unroll
    for (int i = 0; i < kSide / kRowsAtOnce; ++i) {
      pieces[i] = operand.PieceAt<T>(offsets[row + i * kRowsAtOnce], first + column);
    }
#pragma unroll
    for (int i = 0; i < kSide / kRowsAtOnce; ++i) {
      float x[kPieceWidth];
      operand.Widen(pieces[i], x);
      tile[row + i * kRowsAtOnce][column / 4] = {{x[0], x[1], x[2], x[3]}};
      tile[row + i * kRowsAtOnce][column / 4 + 1] = {{x[4], x[5], x[6], x[7]}};
    }
  });
}

INFINI_OPS_KERNEL_INLINE float AddProducts(float sum, Quad x, float a, float b, float c, float d) {
  return fmaf(x.at[3], d, fmaf(x.at[2], c, fmaf(x.at[1], b, fmaf(x.at[0], a, sum))));
}

/// Adds q·kᵀ over `depth` columns. A thread's four keys are `kQuads` apart, so that neighbouring
/// threads read neighbouring rows.
INFINI_OPS_KERNEL_INLINE void MultiplyKeys(const Tile& q, const Tile& k, int depth, Share& sums) {
  const int first_row = FirstOwnRow();
#pragma unroll 1
  for (int quad = 0; quad * 4 < depth; ++quad) {
    Quad keys[4];
#pragma unroll
    for (int j = 0; j < 4; ++j) keys[j] = k[OwnQuad() + j * kQuads][quad];
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const Quad query = q[first_row + i][quad];
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const auto& key = keys[j].at;
        sums[i].at[j] = AddProducts(sums[i].at[j], query, key[0], key[1], key[2], key[3]);
      }
    }
  }
}

/// Multiplies the sums by `factors`, and adds weights·v over `count` keys.
INFINI_OPS_KERNEL_INLINE void AddValues(const float* factors, const Tile& weights, const Tile& v,
                                        int count, Share& sums) {
  const int first_row = FirstOwnRow();
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) {
#pragma unroll
    for (float& sum : sums[i].at) sum *= factors[first_row + i];
  }
#pragma unroll 1
  for (int key = 0; key < count; key += 4) {
    Quad x[4];
#pragma unroll
    for (int j = 0; j < 4; ++j) x[j] = v[key + j][OwnQuad()];
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const Quad weight = weights[first_row + i][key / 4];
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        float& sum = sums[i].at[j];
        sum = AddProducts(sum, weight, x[0].at[j], x[1].at[j], x[2].at[j], x[3].at[j]);
      }
    }
  }
}

/// The whole block calls it, with a task that has begun.
INFINI_OPS_KERNEL_INLINE void Attend(const Plan& plan, BlockTask& task) {
  __shared__ Tile left;   // Queries, then scores and weights.
  __shared__ Tile right;  // Keys, then values, and at the end results.

  const bool has_rows = FirstOwnRow() < task.rows;
  const int panels = task.first_column + kSide < plan.out.size ? kPanels : 1;
  RunningSoftmax<kSide> softmax(plan, task);
  Share sums[kPanels] = {};
  for (std::int64_t first = task.keys.begin; first < task.keys.end; first += kSide) {
    // The last tile's offsets were last read before the barrier ahead of its last product.
    const int count = (task.LocateKeys(plan, first) + 3) / 4 * 4;
    __syncthreads();
    Share products = {};
#pragma unroll 1
    for (std::int64_t column = 0; column < plan.q.size; column += kSide) {
      Stage(left, plan.q, task.q_offsets, column);
      Stage(right, plan.sequences.k, task.k_offsets, column);
      __syncthreads();
      const int depth = static_cast<int>(Least(plan.q.size - column, kSide));
      if (has_rows) MultiplyKeys(left, right, depth, products);
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        At(left, FirstOwnRow() + i, OwnQuad() + j * kQuads) = products[i].at[j];
      }
    }
    __syncthreads();
    softmax.Weigh(plan, task, first, count,
                  [](int row, int key) -> float& { return At(left, row, key); });
#pragma unroll
    for (int panel = 0; panel < kPanels; ++panel) {
      if (panel == panels) break;
      if (panel > 0) __syncthreads();
      Stage(right, plan.sequences.v, task.v_offsets, task.first_column + panel * kSide);
      __syncthreads();
      if (has_rows) AddValues(task.factors, left, right, count, sums[panel]);
    }
  }

  __syncthreads();
  softmax.End(plan, task);
#pragma unroll
  for (int panel = 0; panel < kPanels; ++panel) {
    if (panel == panels) break;
    if (panel > 0) __syncthreads();
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) right[FirstOwnRow() + i][OwnQuad()] = sums[panel][i];
    __syncthreads();
    task.Write<kSide>(plan, panel * kSide,
                      [](int row, int column) { return At(right, row, column); });
  }
}

}  // namespace infini::ops::cuda::attention::prefill

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_PREFILL_CUH_
