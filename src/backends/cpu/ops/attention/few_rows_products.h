#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_PRODUCTS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_PRODUCTS_H_

// The two products of a few rows, with lanes along the head. Keys and values are read where they
// lie, in whole vectors, and each read asks for the same place in a row that is needed later.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "backends/cpu/ops/attention/scores.h"
#include "backends/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

// The sums take half of the registers: these rows, by four keys or by four vectors of a value.
inline constexpr int kStepRows = kRegisters / 8;
inline constexpr int kStepKeys = 4;
inline constexpr int kStepVectors = 4;

/// `count` keys or values of `size` elements, each `offset` bytes past its entry in `rows`; and
/// those to prefetch. Both lists go on to a multiple of `kStepKeys`.
struct RowList {
  char* const* rows;
  std::int64_t offset;
  char* const* later;
  std::int64_t later_offset;
  std::int64_t count;
  std::int64_t size;
};

/// Adds up the groups of `kStepKeys` lanes.
template <class V>
INFINI_OPS_SIMD_INLINE auto SumOfGroups(V lanes) {
  constexpr std::size_t kHalf = sizeof(V) / sizeof(float) / 2;
  if constexpr (kHalf < kStepKeys) {
    return lanes;
  } else {
    return [&]<std::size_t... kLane>(std::index_sequence<kLane...>) __attribute__((always_inline)) {
      return SumOfGroups(__builtin_shufflevector(lanes, lanes, kLane...) +
                         __builtin_shufflevector(lanes, lanes, (kHalf + kLane)...));
    }(std::make_index_sequence<kHalf>{});
  }
}

/// `scores = queries @ keys.T`, in rows `kTileKeys` apart.
template <class T, int kRows>
void MultiplyKeys(const RowList& list, const float* queries, std::int64_t pitch, float* scores) {
  const RowList keys = list;  // A copy, which stores can't be suspected of changing.
  for (std::int64_t first = 0; first < keys.count; first += kStepKeys) {
    Floats sums[kRows][kStepKeys] = {};
    for (std::int64_t i = 0; i < keys.size; i += kWidth) {
      INFINI_OPS_UNROLL for (int j = 0; j < kStepKeys; ++j) {
        Prefetch<2>(keys.later[first + j], keys.later_offset + i * kBytes<T>);
        const Floats key = Load(reinterpret_cast<const T*>(keys.rows[first + j] + keys.offset) + i);
        INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
          sums[row][j] = Fma(Load(queries + row * pitch + i), key, sums[row][j]);
        }
      }
    }
    INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
      const auto dots = SumOfGroups(SumEach(sums[row]));
      std::memcpy(scores + row * kTileKeys + first, &dots, sizeof(dots));
    }
  }
}

template <class T, int kRows, int kVectors>
INFINI_OPS_SIMD_INLINE void MultiplyColumns(const RowList& values, std::int64_t column,
                                            const float* weights, std::int64_t pitch, float* out) {
  Floats sums[kRows][kVectors] = {};
  for (std::int64_t key = 0; key < values.count; ++key) {
    const T* const value = reinterpret_cast<const T*>(values.rows[key] + values.offset) + column;
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      if (j * kWidth * kBytes<T> % kCacheLineBytes == 0) {
        Prefetch<2>(values.later[key], values.later_offset + (column + j * kWidth) * kBytes<T>);
      }
      const Floats part = Load(value + j * kWidth);
      INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
        sums[row][j] = Fma(Splat(weights[row * kTileKeys + key]), part, sums[row][j]);
      }
    }
  }
  INFINI_OPS_UNROLL for (int row = 0; row < kRows; ++row) {
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      float* const at = out + row * pitch + column + j * kWidth;
      Store(at, Load(at) + sums[row][j]);
    }
  }
}

/// `out += weights @ values`.
template <class T, int kRows>
void MultiplyValues(const RowList& values, const float* weights, std::int64_t pitch, float* out) {
  std::int64_t column = 0;
  for (; column + kStepVectors * kWidth <= values.size; column += kStepVectors * kWidth) {
    MultiplyColumns<T, kRows, kStepVectors>(values, column, weights, pitch, out);
  }
  for (; column < values.size; column += kWidth) {
    MultiplyColumns<T, kRows, 1>(values, column, weights, pitch, out);
  }
}

struct RowProducts {
  void (*keys)(const RowList&, const float* queries, std::int64_t pitch, float* scores);
  void (*values)(const RowList&, const float* weights, std::int64_t pitch, float* out);
};

/// For up to `kStepRows` rows.
inline RowProducts ProductsFor(DataType dtype, std::int64_t rows) {
  return VisitType(ModelTypes{}, dtype, [&]<class T>(T) {
    return [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
      static constexpr RowProducts kProducts[] = {
          {MultiplyKeys<T, kIndex + 1>, MultiplyValues<T, kIndex + 1>}...};
      return kProducts[std::min<std::int64_t>(rows, kStepRows) - 1];
    }(std::make_integer_sequence<int, kStepRows>{});
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_FEW_ROWS_PRODUCTS_H_
