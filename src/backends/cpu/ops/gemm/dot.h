#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_DOT_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_DOT_H_

// Few rows against a B whose columns are contiguous, as in a weight stored [N, K]: dot products,
// with one vector of partial sums for each element of y.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/few_rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// The sums, a vector from each column of B and one from A fill the registers.
inline constexpr int kDotRows = 4;
inline constexpr int kDotColumns = (kRegisters - 1) / (kDotRows + 1);

template <class F, class T>
struct DotTile {
  const F* a;
  std::int64_t a_pitch;
  const T* const* columns;
  std::int64_t front;
  std::int64_t back;
  /// Each step prefetches this many bytes into each column, and then `ahead_step` more.
  std::int64_t ahead;
  std::int64_t ahead_step;
  Vector<SumOf<F>> (*sums)[kDotColumns];
};

/// Adds the products of up to `count` elements from position `k`.
template <class F, class T, int kRows>
INFINI_OPS_SIMD_INLINE void AddDotStep(const DotTile<F, T>& tile, std::int64_t k,
                                       std::int64_t count,
                                       Vector<SumOf<F>> (&sums)[kRows][kDotColumns]) {
  Vector<F> b[kDotColumns];
  INFINI_OPS_UNROLL for (int j = 0; j < kDotColumns; ++j) b[j] =
      LoadFactors<F>(tile.columns[j] + k, count);
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    const Vector<F> a = Load(tile.a + i * tile.a_pitch + k / kDepthOf<F>);
    INFINI_OPS_UNROLL for (int j = 0; j < kDotColumns; ++j) sums[i][j] = Fma(a, b[j], sums[i][j]);
  }
}

template <class F, class T, int kRows>
void AddDots(const DotTile<F, T>& tile) {
  constexpr std::int64_t kStep = kLanes<F> * kDepthOf<F>;
  auto* const saved = tile.sums;
  Vector<SumOf<F>> sums[kRows][kDotColumns];
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    INFINI_OPS_UNROLL for (int j = 0; j < kDotColumns; ++j) {
      sums[i][j] = tile.front == 0 ? Vector<SumOf<F>>{} : saved[i][j];
    }
  }
  std::int64_t k = tile.front;
  for (std::int64_t ahead = tile.ahead; k + kStep <= tile.back; k += kStep) {
    INFINI_OPS_UNROLL for (int j = 0; j < kDotColumns; ++j) Prefetch<2>(tile.columns[j], ahead);
    ahead += tile.ahead_step;
    AddDotStep(tile, k, kStep, sums);
  }
  if (k < tile.back) AddDotStep(tile, k, tile.back - k, sums);
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    INFINI_OPS_UNROLL for (int j = 0; j < kDotColumns; ++j) saved[i][j] = sums[i][j];
  }
}

/// Adds the lanes of the first `count` vectors in `partial` to elements of `sums`, `stride` apart.
template <class Sum>
void AddLanes(const Vector<Sum> (&partial)[kDotColumns], Sum* sums, std::int64_t stride,
              std::int64_t count) {
  INFINI_OPS_UNROLL for (int first = 0; first < kDotColumns; first += kLanes<Sum>) {
    Vector<Sum> group[kLanes<Sum>];
    INFINI_OPS_UNROLL for (int j = 0; j < kLanes<Sum>; ++j) {
      group[j] = first + j < kDotColumns ? partial[first + j] : Vector<Sum>{};
    }
    const Vector<Sum> totals = SumEach(group);
    INFINI_OPS_UNROLL for (int j = 0; j < kLanes<Sum>; ++j) {
      if (first + j < kDotColumns && first + j < count) sums[(first + j) * stride] += totals[j];
    }
  }
}

template <class F, class T>
void AddByDots(const SliceOfK<F, T>& slice) {
  using Sum = SumOf<F>;
  constexpr std::int64_t kStep = kLanes<F> * kDepthOf<F>;
  // A chunk of the columns takes 12 KiB at most, so L1 keeps it for every group of rows.
  constexpr std::int64_t kLongestChunk = 2048 / kBytes<F> * kDepthOf<F>;
  constexpr void (*kKernels[kDotRows])(const DotTile<F, T>&) = {AddDots<F, T, 1>, AddDots<F, T, 2>,
                                                                AddDots<F, T, 3>, AddDots<F, T, 4>};
  const auto [a, b, sums, m, n, depth, is_first] = slice;
  const std::int64_t group_rows = EvenPart(m, kDotRows, 1);
  const std::int64_t ahead_step =
      DivideRoundingUp(kStep * kBytes<T>, DivideRoundingUp(m, group_rows));
  const bool is_one_group = m <= kDotRows;
  const std::int64_t chunk = is_one_group ? depth : EvenPart(depth, kLongestChunk, kStep);
  const std::int64_t share = chunk / kStep * ahead_step;

  const std::int64_t spread = DivideRoundingUp(n, kDotColumns);
  for (std::int64_t left = 0; left < spread; ++left) {
    // Past the edge, the last column again.
    const T* columns[kDotColumns];
    for (int j = 0; j < kDotColumns; ++j) columns[j] = b.At(0, std::min(left + j * spread, n - 1));
    Vector<Sum> partial[kFewRows][kDotColumns];
    for (std::int64_t front = 0; front < depth; front += chunk) {
      const std::int64_t back = std::min(front + chunk, depth);
      // The groups share the fetching of the next chunk, so that memory is never idle.
      std::int64_t ahead =
          is_one_group ? kStreamAheadBytes : (back < depth ? back : b.column_stride) * kBytes<T>;
      for (std::int64_t top = 0; top < m; top += group_rows, ahead += share) {
        kKernels[std::min(group_rows, m - top) - 1](
            {a.At(top, 0), a.row_stride, columns, front, back, ahead, ahead_step, partial + top});
      }
    }
    int count = kDotColumns;
    while (left + (count - 1) * spread >= n) --count;
    for (std::int64_t i = 0; i < m; ++i) AddLanes<Sum>(partial[i], sums.At(i, left), spread, count);
  }
}

template <class F, class T, class B>
using DotProduct = FewRowsProduct<F, T, B, AddByDots<F, B>>;

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_DOT_H_
