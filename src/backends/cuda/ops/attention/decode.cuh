#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_DECODE_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_DECODE_CUH_

// Attention for a few rows, which takes as long as reading the cache. A team of lanes loads a key
// or a value straight into registers, a piece each, and uses it for all the block's rows.

#include <cstdint>

#include "backends/cuda/ops/attention/softmax.cuh"
#include "backends/cuda/ops/attention/task.cuh"

namespace infini::ops::cuda::attention::decode {

// While one waits at a barrier or computes, the others have loads in flight.
inline constexpr int kResidentBlocks = 4;
// The usual group of query heads. More would not fit in the registers of that many blocks.
inline constexpr int kRows = 4;
// Past these, the multiplications that the prefill kernel does faster cost more than the loads.
inline constexpr int kMostRows = 4 * kRows;
// A step's loads, all in flight at once: 128 bytes of halves from each thread.
inline constexpr int kKeysPerTeam = 8;
// A lane for each of those keys, to end up with its scores.
inline constexpr int kLeastLanes = kKeysPerTeam;
inline constexpr int kColumns = kShuffleLanes * kPieceWidth;
// Between two barriers: two steps of the smallest teams.
inline constexpr int kKeys = 2 * kBlockThreads;
// About four times what an H100 runs at once, so that the last, partial wave matters little.
inline constexpr BlockShape kShape{kRows, kColumns, 2048};

using BlockTask = Task<kRows, kKeys, kColumns>;

/// A piece of each row, for each of `kLanes` lanes. It waits in shared memory while the other
/// product has the registers.
template <int kLanes>
struct alignas(Quad) RowPieces {
  float at[kRows][kLanes * kPieceWidth];
};
using Queries = RowPieces<kShuffleLanes>;
using Sums = RowPieces<kBlockThreads>;

inline bool Takes(const AttentionProblem& problem, const Sequences& sequences) {
  const std::int64_t group = Extent(problem.q, -2) / Extent(problem.k, -2);
  const auto fits = [](const Operand& cache) { return cache.has_pieces && cache.size <= kColumns; };
  return problem.layout.most_queries * group <= kMostRows && fits(sequences.k) && fits(sequences.v);
}

/// The teams for heads of one size. Their lanes are a power of two, and within one shuffle.
struct Teams {
  int lanes = kLeastLanes;
  int count = kBlockThreads / kLeastLanes;
  int own = threadIdx.x / kLeastLanes;

  INFINI_OPS_KERNEL_INLINE explicit Teams(std::int64_t size) {
#pragma unroll 1
    for (; lanes * kPieceWidth < size; lanes *= 2, count /= 2) own /= 2;
  }

  INFINI_OPS_KERNEL_INLINE int member() const { return threadIdx.x - own * lanes; }
  /// Where this thread's piece starts.
  INFINI_OPS_KERNEL_INLINE int column() const { return member() * kPieceWidth; }
  INFINI_OPS_KERNEL_INLINE int step() const { return count * kKeysPerTeam; }
  /// This team's key number `i` in the step from `first`.
  INFINI_OPS_KERNEL_INLINE int Key(int first, int i) const { return first + i * count + own; }

  template <class T>
  INFINI_OPS_KERNEL_INLINE void Load(const Operand& cache, const std::int64_t* offsets, int first,
                                     Piece<T> (&pieces)[kKeysPerTeam]) const {
#pragma unroll
    for (int i = 0; i < kKeysPerTeam; ++i) {
      pieces[i] = cache.PieceAt<T>(offsets[Key(first, i)], column());
    }
  }

  /// Registers hold only one step, so this keeps memory busy with the next while a block computes.
  /// Each lane asks for what eight lanes will load, which in halves is one line. A step of float32
  /// has twice the bytes in flight already, and no register to spare.
  template <class T>
  INFINI_OPS_KERNEL_INLINE void Prefetch(const Operand& cache, const std::int64_t* offsets,
                                         int first) const {
    if (sizeof(T) > 2 || first >= kKeys) return;
    const int i = member() % kKeysPerTeam;
    cache.Prefetch<T>(offsets[Key(first, i)], (member() - i) * kPieceWidth);
  }
};

INFINI_OPS_KERNEL_INLINE Quad operator+(Quad a, const Quad& b) {
#pragma unroll
  for (int row = 0; row < kRows; ++row) a.at[row] += b.at[row];
  return a;
}

/// Sums each key's products over a team, and gives member i those of key i. At each stage a lane
/// hands half of its keys to its partner, which takes a quarter of the shuffles of summing them
/// all.
template <int kHalf = kKeysPerTeam / 2>
INFINI_OPS_KERNEL_INLINE Quad SumOverTeam(Quad (&of_key)[kKeysPerTeam], int lanes) {
  if constexpr (kHalf > 0) {
    const bool keeps_upper = (threadIdx.x & kHalf) != 0;
#pragma unroll
    for (int i = 0; i < kHalf; ++i) {
      const Quad lower = of_key[i];
      const Quad upper = of_key[kHalf + i];
      of_key[i] = (keeps_upper ? upper : lower) + ShuffleXor(keeps_upper ? lower : upper, kHalf);
    }
    return SumOverTeam<kHalf / 2>(of_key, lanes);
  } else {
    Quad sum = of_key[0];
#pragma unroll
    for (int bit = kLeastLanes; bit < kShuffleLanes; bit *= 2) {
      if (bit < lanes) sum = sum + ShuffleXor(sum, bit);
    }
    return sum;
  }
}

template <class Visit>
INFINI_OPS_KERNEL_INLINE void ForEachOfPiece(const Visit& visit) {
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
#pragma unroll
    for (int j = 0; j < kPieceWidth; ++j) visit(row, j);
  }
}

template <class T>
INFINI_OPS_KERNEL_INLINE void MultiplyKeys(const Operand& k, const BlockTask& task, int count,
                                           const Queries& queries, Quad* scores) {
  const Teams teams(k.size);
  float q[kRows][kPieceWidth];
  ForEachOfPiece([&](int row, int j) { q[row][j] = queries.at[row][teams.column() + j]; });
#pragma unroll 1
  for (int first = 0; first < count; first += teams.step()) {
    Piece<T> pieces[kKeysPerTeam];
    teams.Load(k, task.k_offsets, first, pieces);
    teams.Prefetch<T>(k, task.k_offsets, first + teams.step());
    Quad products[kKeysPerTeam];
#pragma unroll
    for (int i = 0; i < kKeysPerTeam; ++i) {
      float key[kPieceWidth];
      k.Widen(pieces[i], key);
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        float sum = 0;
#pragma unroll
        for (int j = 0; j < kPieceWidth; ++j) sum = fmaf(q[row][j], key[j], sum);
        products[i].at[row] = sum;
      }
    }
    const Quad sums = SumOverTeam(products, teams.lanes);
    if (teams.member() < kKeysPerTeam) scores[teams.Key(first, teams.member())] = sums;
  }
}

template <class T>
INFINI_OPS_KERNEL_INLINE void AddValues(const Operand& v, const BlockTask& task, int count,
                                        const Quad* weights, Sums& kept) {
  const int own = threadIdx.x * kPieceWidth;
  float sums[kRows][kPieceWidth];
  ForEachOfPiece([&](int row, int j) { sums[row][j] = kept.at[row][own + j] * task.factors[row]; });
  const Teams teams(v.size);
#pragma unroll 1
  for (int first = 0; first < count; first += teams.step()) {
    Piece<T> pieces[kKeysPerTeam];
    teams.Load(v, task.v_offsets, first, pieces);
    teams.Prefetch<T>(v, task.v_offsets, first + teams.step());
#pragma unroll
    for (int i = 0; i < kKeysPerTeam; ++i) {
      const Quad weight = teams.Key(first, i) < count ? weights[teams.Key(first, i)] : Quad{};
      float value[kPieceWidth];
      v.Widen(pieces[i], value);
      ForEachOfPiece(
          [&](int row, int j) { sums[row][j] = fmaf(weight.at[row], value[j], sums[row][j]); });
    }
  }
  ForEachOfPiece([&](int row, int j) { kept.at[row][own + j] = sums[row][j]; });
}

template <class T>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    Kernel(Plan plan, std::int64_t first_block) {
  __shared__ BlockTask task;
  __shared__ Queries queries;
  __shared__ Quad scores[kKeys];
  __shared__ Sums sums;
  static_assert(kRows * sizeof(float) == sizeof(Quad));

  if (!task.Begin(plan, first_block + blockIdx.x)) return;
#pragma unroll 1
  for (int column = threadIdx.x; column < kColumns; column += kBlockThreads) {
    for (int row = 0; row < kRows; ++row) {
      queries.at[row][column] = plan.q.ElementAt(task.q_offsets[row], column);
    }
  }
  RunningSoftmax<kRows> softmax(plan, task);
  ForEachOfPiece([](int row, int j) { sums.at[row][threadIdx.x * kPieceWidth + j] = 0; });
  for (std::int64_t first = task.keys.begin; first < task.keys.end; first += kKeys) {
    const int count = task.LocateKeys(plan, first);
    __syncthreads();
    MultiplyKeys<T>(plan.sequences.k, task, count, queries, scores);
    Teams(plan.sequences.v.size).Prefetch<T>(plan.sequences.v, task.v_offsets, 0);
    __syncthreads();
    softmax.Weigh(plan, task, first, count,
                  [](int row, int key) -> float& { return scores[key].at[row]; });
    __syncthreads();
    AddValues<T>(plan.sequences.v, task, count, scores, sums);
    __syncthreads();
  }

  softmax.End(plan, task);
  __syncthreads();
  const Teams teams(plan.out.size);
  task.Write<kColumns>(plan, 0, [&](int row, int column) {
    float sum = 0;
#pragma unroll 1
    for (int team = 0; team < teams.count; ++team) {
      sum += sums.at[row][team * teams.lanes * kPieceWidth + column];
    }
    return sum;
  });
}

}  // namespace infini::ops::cuda::attention::decode

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_DECODE_CUH_
