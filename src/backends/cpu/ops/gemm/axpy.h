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

/// With `kWhole` false, B may end inside the patch.
template <class T, bool kWhole>
INFINI_OPS_SIMD_INLINE void AddPatch(const Slab<ComputeType<T>, T>& slab, std::int64_t front,
                                     std::int64_t left) {
  Wide<T> patch[kPatchRows][kPatchVectors];
  INFINI_OPS_UNROLL for (int k = 0; k < kPatchRows; ++k) {
    INFINI_OPS_UNROLL for (int j = 0; j < kPatchVectors; ++j) {
      const std::int64_t column = left + j * kLanes<T>;
      patch[k][j] = Wide<T>{};
      if (!kWhole && (front + k >= slab.depth || column >= slab.n)) continue;
      const T* from = slab.b.data + (front + k) * slab.b.row_stride + column;
      patch[k][j] = Load(from, kWhole ? kLanes<T> : slab.n - column);
      if (kWhole && j * kLanes<T> * kBytes<T> % kCacheLineBytes == 0) {
        Prefetch<2>(from, kPatchRows * slab.b.row_stride * kBytes<T>);
      }
    }
  }
  for (std::int64_t i = 0; i < slab.m; ++i) {
    const auto* a = slab.a.data + i * slab.a.row_stride + front;
    auto* sums = slab.sums.data + i * slab.sums.row_stride + left;
    Wide<T> products[kPatchVectors];
    INFINI_OPS_UNROLL for (int k = 0; k < kPatchRows; ++k) {
      const Wide<T> factor = Splat<ComputeType<T>>(kWhole || front + k < slab.depth ? a[k] : 0);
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
void AddSlabByPatches(const Slab<ComputeType<T>, T>& shared_slab) {
  // A copy, which stores to the sums can't be suspected of changing.
  const Slab<ComputeType<T>, T> slab = shared_slab;
  constexpr std::int64_t kWidth = kPatchVectors * kLanes<T>;
  // A stripe's sums stay in L2, if that leaves a page of each row of B to stream.
  const std::int64_t widest =
      std::max(L2CacheBytes() / 8 / slab.m / kBytes<ComputeType<T>>, 4096 / kBytes<T>);
  const std::int64_t stripe = EvenPart(slab.n, widest, kWidth);
  for (std::int64_t start = 0; start < slab.n; start += stripe) {
    const std::int64_t end = std::min(start + stripe, slab.n);
    for (std::int64_t front = 0; front < slab.depth; front += kPatchRows) {
      std::int64_t left = start;
      if (front + kPatchRows <= slab.depth) {
        for (; left + kWidth <= end; left += kWidth) AddPatch<T, true>(slab, front, left);
      }
      for (; left < end; left += kWidth) AddPatch<T, false>(slab, front, left);
    }
  }
}

template <class T>
using AxpyProduct = FewRowsProduct<ComputeType<T>, T, AddSlabByPatches<T>>;

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_AXPY_H_
