#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_AXPY_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_AXPY_H_

// Few rows against a B whose rows are contiguous, as in a weight stored [K, N]: a patch of B stays
// in registers while each row of A adds its multiple of the patch to the sums.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/few_rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// The patch takes three quarters of the registers, and its rows are fewer streams than L1 has ways.
inline constexpr int kPatchRows = 6;
inline constexpr int kPatchVectors = kRegisters / 8;

/// The patch's rows are `spread` apart. With `kWhole` false, B may end inside it. Prefetches the
/// one `ahead` elements on.
template <class T, bool kWhole>
INFINI_OPS_SIMD_INLINE void AddPatch(const SliceOfK<ComputeType<T>, T>& slice, std::int64_t front,
                                     std::int64_t spread, std::int64_t left,
                                     std::int64_t ahead = 0) {
  Wide<T> patch[kPatchRows][kPatchVectors];
  INFINI_OPS_UNROLL for (int k = 0; k < kPatchRows; ++k) {
    INFINI_OPS_UNROLL for (int j = 0; j < kPatchVectors; ++j) {
      const std::int64_t column = left + j * kLanes<T>;
      patch[k][j] = Wide<T>{};
      if (!kWhole && (front + k * spread >= slice.depth || column >= slice.n)) continue;
      const T* from = slice.b.data + (front + k * spread) * slice.b.row_stride + column;
      patch[k][j] = Load(from, kWhole ? kLanes<T> : slice.n - column);
      if (kWhole && j * kLanes<T> * kBytes<T> % kCacheLineBytes == 0) {
        Prefetch<2>(from, ahead * kBytes<T>);
      }
    }
  }
  for (std::int64_t i = 0; i < slice.m; ++i) {
    const auto* a = slice.a.data + i * slice.a.row_stride + front;
    auto* sums = slice.sums.data + i * slice.sums.row_stride + left;
    Wide<T> products[kPatchVectors];
    INFINI_OPS_UNROLL for (int k = 0; k < kPatchRows; ++k) {
      const Wide<T> factor =
          Splat<ComputeType<T>>(kWhole || front + k * spread < slice.depth ? a[k * spread] : 0);
      INFINI_OPS_UNROLL for (int j = 0; j < kPatchVectors; ++j) {
        products[j] = k == 0 ? factor * patch[k][j] : Fma(factor, patch[k][j], products[j]);
      }
    }
    INFINI_OPS_UNROLL for (int j = 0; j < kPatchVectors; ++j) {
      Store(sums + j * kLanes<T>, Load(sums + j * kLanes<T>) + products[j]);
    }
  }
}

template <class T>
void AddByPatches(const SliceOfK<ComputeType<T>, T>& shared_slice) {
  // A copy, which stores to the sums can't be suspected of changing.
  const SliceOfK<ComputeType<T>, T> slice = shared_slice;
  constexpr std::int64_t kWidth = kPatchVectors * kLanes<T>;
  constexpr std::int64_t kAhead = kStreamAheadBytes / kBytes<T>;
  // The sums of NC columns stay in L2, if that leaves a page of each row of B to stream.
  const std::int64_t widest =
      std::max(L2CacheBytes() / 8 / slice.m / kBytes<ComputeType<T>>, 4096 / kBytes<T>);
  const std::int64_t nc = EvenPart(slice.n, widest, kWidth);
  const std::int64_t patches = slice.depth / kPatchRows;
  // With more rows, it matters more that their factors lie together.
  const std::int64_t spread = slice.m <= kVeryFewRows ? patches : 1;
  const std::int64_t advance = slice.m <= kVeryFewRows ? 1 : kPatchRows;
  for (std::int64_t start = 0; start < slice.n; start += nc) {
    const std::int64_t end = std::min(start + nc, slice.n);
    const std::int64_t wrap = advance * slice.b.row_stride - (end - start);
    for (std::int64_t front = 0; front < patches * advance; front += advance) {
      std::int64_t left = start;
      for (; left + kWidth <= end; left += kWidth) {
        AddPatch<T, true>(slice, front, spread, left, kAhead + (left + kAhead < end ? 0 : wrap));
      }
      if (left < end) AddPatch<T, false>(slice, front, spread, left);
    }
    if (patches * kPatchRows == slice.depth) continue;
    for (std::int64_t left = start; left < end; left += kWidth) {
      AddPatch<T, false>(slice, patches * kPatchRows, 1, left);
    }
  }
}

template <class T, class B>
using AxpyProduct = FewRowsProduct<ComputeType<T>, T, B, AddByPatches<B>>;

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_AXPY_H_
