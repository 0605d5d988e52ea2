#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_COPY_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_COPY_H_

// Copies operands of any strides into the rows of factors that the kernels read.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "backends/cpu/ops/gemm/matrix.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// A piece of B, or of A transposed: k runs down its rows. Past its edges it reads as zeros.
template <class F, class T>
struct Piece {
  Matrix<const T> matrix;
  std::int64_t depth;
  std::int64_t width;

  std::int64_t steps() const { return DivideRoundingUp(depth, kDepthOf<F>); }

  /// The factors of one step of k, from column `x` on.
  INFINI_OPS_SIMD_INLINE Wide<F> Across(std::int64_t step, std::int64_t x) const {
    if constexpr (std::is_same_v<F, Pair>) {
      const Words upper = 2 * step + 1 < depth ? BitCast<Words>(Row(2 * step + 1, x)) : Words{};
      return upper | BitCast<Words>(Row(2 * step, x)) >> 16U;
    } else {
      return Row(step, x);
    }
  }

  /// The factors of column `x`, from that step on. The columns must be contiguous.
  INFINI_OPS_SIMD_INLINE Wide<F> Down(std::int64_t step, std::int64_t x) const {
    const std::int64_t k = step * kDepthOf<F>;
    return LoadFactors<F>(matrix.data + k + x * matrix.column_stride, depth - k);
  }

  /// Whether its rows span more memory than L2 is likely to hold. Prefetching less only costs.
  bool IsSpreadOut() const {
    return std::abs(matrix.row_stride) * depth > L2CacheBytes() / 2 / kBytes<T>;
  }

  /// Asks for `kCount` columns of a step. Rows far apart defeat the processor's own prefetcher.
  template <std::int64_t kCount>
  INFINI_OPS_SIMD_INLINE void PrefetchAcross(std::int64_t step, std::int64_t x) const {
    for (std::int64_t k = step * kDepthOf<F>; k < (step + 1) * kDepthOf<F>; ++k) {
      PrefetchElements<2, kCount>(matrix.data, k * matrix.row_stride + x);
    }
  }

  bool IsContiguousDown() const { return matrix.row_stride == 1; }

 private:
  INFINI_OPS_SIMD_INLINE Wide<T> Row(std::int64_t k, std::int64_t x) const {
    const T* from = matrix.data + k * matrix.row_stride;
    if (matrix.column_stride == 1) return Load(from + x, width - x);
    return Gather(from + x * matrix.column_stride, width - x, matrix.column_stride);
  }
};

template <class V, int kCount>
[[gnu::noinline]] void TransposeInMemory(V (&square)[kCount]) {
  Transpose(square);
}

/// Turns a square of up to `count` vectors `load(j)` round, and stores its first `rows` rows.
template <class To, class LoadVector>
void StoreTransposed(const LoadVector& load, std::int64_t count, To* to, std::int64_t pitch,
                     std::int64_t rows) {
  Wide<To> square[kLanes<To>];
  for (int j = 0; j < kLanes<To>; ++j) square[j] = j < count ? load(j) : Wide<To>{};
  TransposeInMemory(square);
  for (int i = 0; i < kLanes<To> && i < rows; ++i) Store(to + i * pitch, square[i]);
}

/// Writes a row for each step of k in each panel of `kWidth` columns. Zeros fill the last vector.
template <std::int64_t kWidth, class To, class F, class T>
[[gnu::noinline]] void CopyToPanels(const Piece<F, T> b, To* to) {
  const std::int64_t steps = b.steps();
  const auto place = [&](std::int64_t step, std::int64_t x) {
    return to + (x - x % kWidth) * steps + step * kWidth + x % kWidth;
  };
  constexpr std::int64_t kSide = kLanes<F>;
  if (b.IsContiguousDown() && b.matrix.column_stride != 1) {
    for (std::int64_t x = 0; x < b.width; x += kSide) {
      std::int64_t step = 0;
      if constexpr (!kIsHalf<To>) {  // Whole squares stay in registers.
        for (; x + kSide <= b.width && (step + kSide) * kDepthOf<F> <= b.depth; step += kSide) {
          const T* from = b.matrix.At(step * kDepthOf<F>, x);
          Wide<F> square[kSide];
          INFINI_OPS_UNROLL for (int j = 0; j < kSide; ++j, from += b.matrix.column_stride) {
            square[j] = LoadFactors<F>(from, kSide * kDepthOf<F>);
          }
          Transpose(square);
          To* const row = place(step, x);
          INFINI_OPS_UNROLL for (int i = 0; i < kSide; ++i) Store(row + i * kWidth, square[i]);
        }
      }
      for (; step < steps; step += kSide) {
        StoreTransposed([&](int j) { return b.Down(step, x + j); }, b.width - x, place(step, x),
                        kWidth, steps - step);
      }
    }
    return;
  }
  // In steps: about the latency of memory for B, and of L2 for the panels.
  constexpr std::int64_t kReadAhead = 16;
  constexpr std::int64_t kWriteAhead = 4;
  const std::int64_t prefetching_steps = b.IsSpreadOut() ? steps - kReadAhead : 0;
  for (std::int64_t step = 0; step < steps; ++step) {
    for (std::int64_t left = 0; left < b.width; left += kWidth) {
      To* const row = to + left * steps + step * kWidth;
      if (step < prefetching_steps) {
        b.template PrefetchAcross<kWidth>(step + kReadAhead, left);
        PrefetchElements<1, kWidth>(row, kWriteAhead * kWidth);
      }
      INFINI_OPS_UNROLL for (std::int64_t x = 0; x < kWidth; x += kSide) {
        if (left + x < b.width) Store(row + x, b.Across(step, left + x));
      }
    }
  }
}

/// Splits each step of panels that were packed for the bfloat16 dot into two steps of floats.
template <std::int64_t kWidth>
[[gnu::noinline]] void WidenPairs(const Pair* from, std::int64_t panels, std::int64_t depth,
                                  float* to) {
  for (std::int64_t panel = 0; panel < panels; ++panel, to += depth * kWidth) {
    for (std::int64_t k = 0; k < depth; k += 2, from += kWidth) {
      INFINI_OPS_UNROLL for (std::int64_t x = 0; x < kWidth; x += kLanes<float>) {
        const Words pairs = Load(from + x);
        Store(to + k * kWidth + x, BitCast<Floats>(pairs << 16U));
        if (k + 1 < depth) Store(to + (k + 1) * kWidth + x, BitCast<Floats>(pairs & 0xffff0000U));
      }
    }
  }
}

/// Writes each row of A as its steps of k, `pitch` after the last. Zeros fill the last vector.
template <class F, class T>
[[gnu::noinline]] void CopyToRows(Matrix<const T> a, std::int64_t rows, std::int64_t depth, F* to,
                                  std::int64_t pitch) {
  const Piece<F, T> piece{a.Transposed(), depth, rows};
  const std::int64_t steps = piece.steps();
  if (piece.IsContiguousDown()) {
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t step = 0; step < steps; step += kLanes<F>) {
        Store(to + i * pitch + step, piece.Down(step, i));
      }
    }
    return;
  }
  const std::int64_t prefetching_steps = piece.IsSpreadOut() ? steps : 0;
  for (std::int64_t step = 0; step < steps; step += kLanes<F>) {
    for (std::int64_t i = 0; i < rows; i += kLanes<F>) {
      // Each square reads and writes a line in each of many rows: ask for those of later ones.
      for (int j = 0; j < kLanes<F> && step + j < prefetching_steps; ++j) {
        piece.template PrefetchAcross<1>(step + j, i + 4 * kLanes<F>);
        PrefetchElements<2, 1>(to, (i + 2 * kLanes<F> + j) * pitch + step);
      }
      StoreTransposed([&](int j) { return piece.Across(step + j, i); }, steps - step,
                      to + i * pitch + step, pitch, rows - i);
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_COPY_H_
