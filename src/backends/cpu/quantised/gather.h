#ifndef INFINI_OPS_BACKENDS_CPU_QUANTISED_GATHER_H_
#define INFINI_OPS_BACKENDS_CPU_QUANTISED_GATHER_H_

// Brings activations of any dtype and strides into blocks of floats, in the order of the packed K.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/matrix.h"
#include "backends/quantised/matrix.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class T>
[[gnu::noinline]] void GatherBlockSlowly(const T* row, std::int64_t stride, std::int64_t front,
                                         const QuantisedMatrix& b, float* to) {
  T block[kBlockSize];
  const auto& order = b.given.order;
  for (std::int64_t i = 0; i < kBlockSize; ++i) {
    const std::int64_t k = order.empty() ? front + i : order[front + i];
    block[i] = k >= 0 && k < b.k ? row[k * stride] : T{};
  }
  for (std::int64_t i = 0; i < kBlockSize; i += kLanes<T>) Store(to + i, Load(block + i));
}

/// Writes `count` blocks from number `first` on, counted down the `rows` of `a` and then along K.
template <class T>
void GatherBlocks(Matrix<const T> a, std::int64_t rows, const QuantisedMatrix& b,
                  std::int64_t first, std::int64_t count, float* to) {
  const std::int64_t plain_k = a.column_stride == 1 && b.given.order.empty() ? b.k : 0;
  std::int64_t row = first % rows;
  std::int64_t front = first / rows * kBlockSize;
  for (; count > 0; --count, to += kBlockSize) {
    const T* const from = a.At(row, 0);
    if (front + kBlockSize <= plain_k) {
      // The rows are more streams than the processor follows.
      PrefetchElements<2, kBlockSize>(from, front + std::int64_t{2} * kBlockSize);
      INFINI_OPS_UNROLL for (std::int64_t i = 0; i < kBlockSize; i += kLanes<T>) {
        Store(to + i, Load(from + front + i));
      }
    } else {
      GatherBlockSlowly(from, a.column_stride, front, b, to);
    }
    if (++row == rows) {
      row = 0;
      front += kBlockSize;
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_GATHER_H_
