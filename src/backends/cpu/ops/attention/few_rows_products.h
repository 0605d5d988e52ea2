#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_PRODUCTS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_PRODUCTS_H_

// The two products of a few rows. Keys and values are read where they lie, in whole vectors, and
// meanwhile as many lines are asked for in the rows that are needed next.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "backends/cpu/ops/attention/scores.h"
#include "backends/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

// A square of keys takes half of the registers, and these rows' sums a quarter.
inline constexpr int kKeyStepRows = kRegisters / 4;
// The sums take half of the registers: these rows, by these vectors of a value.
inline constexpr int kValueStepRows = kRegisters / 8;
inline constexpr int kStepVectors = 4;

// Most caches have the heads of a token side by side. Going through every head for a run of this
// many keys makes as many streams of reads, which is few enough for the processor to follow.
inline constexpr std::int64_t kRunKeys = 16;

/// `count` keys or values of `size` elements, each `offset` bytes past its entry in `rows`; and
/// those to prefetch, likewise. Both lists go on to `kRunKeys`.
struct RowList {
  char* const* rows;
  std::int64_t offset;
  char* const* later;
  std::int64_t later_offset;
  std::int64_t count;
  std::int64_t size;
};

/// Prefetches the later rows of a list in the order of memory, which is not that of their use.
template <class T>
class Lookahead {
 public:
  explicit Lookahead(const RowList& list)
      : rows_(list.later),
        begin_(list.later_offset),
        end_(begin_ + list.size * kBytes<T>),
        at_(begin_) {}

  INFINI_OPS_SIMD_INLINE void PrefetchLine() {
    Prefetch<2>(rows_[row_ % kRunKeys], at_);
    at_ += kCacheLineBytes;
    if (at_ < end_) return;
    at_ = begin_;
    ++row_;
  }

 private:
  char* const* rows_;
  std::int64_t begin_;
  std::int64_t end_;
  std::int64_t at_;
  std::size_t row_ = 0;
};

/// Calls `visit(i, column i)` in order. Each half of the columns is finished before the next is
/// begun, so that shuffles run while the multiply-adds on earlier columns wait for each other.
template <int kFirst = 0, int kCount = kWidth, class Visit>
INFINI_OPS_SIMD_INLINE void ForEachColumn(Floats (&square)[kWidth], const Visit& visit) {
  if constexpr (kCount == 1) {
    visit(kFirst, square[kFirst]);
  } else {
    constexpr int kHalf = kCount / 2;
    INFINI_OPS_UNROLL for (int row = kFirst; row < kFirst + kHalf; ++row) {
      TransposeBlocks<kHalf>(square[row], square[row + kHalf]);
    }
    ForEachColumn<kFirst, kHalf>(square, visit);
    ForEachColumn<kFirst + kHalf, kHalf>(square, visit);
  }
}

/// Adds to each row's sums, which have a key in each lane, the products of one vector of each key
/// from element `first` on. With `kPairs`, a lane of that vector holds two bfloat16 values, which
/// halves the shuffles.
template <class T, bool kPairs, int kRows>
INFINI_OPS_SIMD_INLINE void MultiplySquare(const RowList& keys, Lookahead<T>& later,
                                           std::int64_t first, const float* queries,
                                           std::int64_t pitch, Floats (&sums)[kRows]) {
  Floats square[kWidth];
  INFINI_OPS_UNROLL for (int key = 0; key < kWidth; ++key) {
    const T* const from = reinterpret_cast<const T*>(keys.rows[key] + keys.offset) + first;
    if constexpr (kPairs) {
      std::memcpy(&square[key], from, sizeof(Floats));
    } else {
      square[key] = LoadElements(from);
    }
  }
  const auto add = [&](std::int64_t i, Floats elements) INFINI_OPS_INLINE_LAMBDA {
    INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
      sums[row] = Fma(Splat(queries[row * pitch + first + i]), elements, sums[row]);
    }
  };
  // It prefetches as much as it reads, at an even pace.
  constexpr std::int64_t kSquareBytes = kPairs ? kVectorBytes : kWidth * kBytes<T>;
  ForEachColumn(square, [&](std::int64_t i, Floats column) INFINI_OPS_INLINE_LAMBDA {
    if (i * kSquareBytes % kCacheLineBytes == 0) later.PrefetchLine();
    if constexpr (kPairs) {
      add(2 * i, BitCast<Floats>(BitCast<Words>(column) << 16U));
      add(2 * i + 1, BitCast<Floats>(BitCast<Words>(column) & 0xffff0000U));
    } else {
      add(i, column);
    }
  });
}

/// `scores = queries @ keys.T`, in rows `kTileKeys` apart. Keys are transposed in registers, so
/// that a score is one chain along the head.
template <class T, int kRows>
void MultiplyKeys(const RowList& list, const float* queries, std::int64_t pitch, float* scores) {
  RowList keys = list;
  Lookahead<T> later(list);
  for (; keys.count > 0; keys.count -= kWidth, keys.rows += kWidth, scores += kWidth) {
    Floats sums[kRows] = {};
    std::int64_t i = 0;
    if constexpr (std::is_same_v<T, BFloat16>) {
      for (; i + 2 * kWidth <= keys.size; i += 2 * kWidth) {
        MultiplySquare<T, true>(keys, later, i, queries, pitch, sums);
      }
    }
    for (; i < keys.size; i += kWidth)
      MultiplySquare<T, false>(keys, later, i, queries, pitch, sums);
    INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
      Store(scores + row * kTileKeys, sums[row]);
    }
  }
}

template <class T, int kRows, int kVectors>
INFINI_OPS_SIMD_INLINE void MultiplyColumns(const RowList& values, Lookahead<T>& later,
                                            std::int64_t column, const float* weights,
                                            std::int64_t pitch, float* out) {
  Floats sums[kRows][kVectors];
  INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      sums[row][j] = Load(out + row * pitch + column + j * kWidth);
    }
  }
  for (std::int64_t key = 0; key < values.count; ++key) {
    const T* const value = reinterpret_cast<const T*>(values.rows[key] + values.offset) + column;
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      if (j * kWidth * kBytes<T> % kCacheLineBytes == 0) later.PrefetchLine();
      const Floats part = LoadElements(value + j * kWidth);
      INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
        sums[row][j] = Fma(Splat(weights[row * kTileKeys + key]), part, sums[row][j]);
      }
    }
  }
  INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      Store(out + row * pitch + column + j * kWidth, sums[row][j]);
    }
  }
}

/// `out += weights @ values`, which goes on with the chains in `out`.
template <class T, int kRows>
void MultiplyValues(const RowList& values, const float* weights, std::int64_t pitch, float* out) {
  Lookahead<T> later(values);
  std::int64_t column = 0;
  for (; column + kStepVectors * kWidth <= values.size; column += kStepVectors * kWidth) {
    MultiplyColumns<T, kRows, kStepVectors>(values, later, column, weights, pitch, out);
  }
  for (; column < values.size; column += kWidth) {
    MultiplyColumns<T, kRows, 1>(values, later, column, weights, pitch, out);
  }
}

using RowProduct = void (*)(const RowList&, const float* by_row, std::int64_t pitch, float* out);
/// For one row, for two, and so on.
using RowProducts = std::span<const RowProduct>;

inline RowProducts KeyProducts(CacheElement element) {
  return element.VisitType([]<class T>(T) {
    return []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
      static constexpr RowProduct kProducts[] = {MultiplyKeys<T, kIndex + 1>...};
      return RowProducts(kProducts);
    }(std::make_integer_sequence<int, kKeyStepRows>{});
  });
}

inline RowProducts ValueProducts(CacheElement element) {
  return element.VisitType([]<class T>(T) {
    return []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
      static constexpr RowProduct kProducts[] = {MultiplyValues<T, kIndex + 1>...};
      return RowProducts(kProducts);
    }(std::make_integer_sequence<int, kValueStepRows>{});
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_PRODUCTS_H_
