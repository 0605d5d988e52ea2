#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ROWS_H_

// Between rows of any dtype and step, and padded rows of floats. The rest needs no dtypes.

#include <cstdint>
#include <cstring>
#include <limits>

#include "backends/cpu/ops/attention/block.h"
#include "backends/cpu/simd/cache_elements.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

using namespace cpu::attention;

inline constexpr std::int64_t kWidth = kLanes<float>;
inline constexpr float kHidden = -std::numeric_limits<float>::infinity();

inline CacheElement ElementOf(const Heads& heads) { return {heads.dtype, heads.float8}; }

/// Copies `size` elements of each row, and zeros up to `Padded(size)`, to rows `pitch` apart.
template <class T>
void ReadRows(char* const* rows, std::int64_t count, std::int64_t size, std::int64_t step,
              float* to, std::int64_t pitch) {
  const std::int64_t whole = step == 1 ? size / kWidth * kWidth : 0;
  for (std::int64_t row = 0; row < count; ++row, to += pitch) {
    const T* const from = reinterpret_cast<const T*>(rows[row]);
    std::int64_t i = 0;
    for (; i < whole; i += kWidth) Store(to + i, LoadElements(from + i));
    for (; i < size; i += kWidth) Store(to + i, LoadElements(from + i * step, size - i, step));
    for (; i < Padded(size); i += kWidth) Store(to + i, Floats{});
  }
}

inline void ReadRows(const Heads& like, char* const* rows, std::int64_t count, float* to,
                     std::int64_t pitch) {
  ElementOf(like).VisitType(
      [&]<class T>(T) { ReadRows<T>(rows, count, like.size, like.step, to, pitch); });
}

/// Writes `factor * from` to a row of `like`.
inline void WriteRow(const Heads& like, char* row, const float* from, float factor) {
  const std::int64_t size = like.size;
  const std::int64_t step = like.step;
  VisitType(ModelTypes{}, like.dtype, [&]<class T>(T) {
    T* const to = reinterpret_cast<T*>(row);
    for (std::int64_t i = 0; i < size; i += kWidth) {
      // Adding 0 turns -0 into it: whether an underflow left that depends on hidden keys.
      const Floats values = (Load(from + i) + 0.0F) * factor;
      step == 1 ? Store(to + i, values, size - i) : Scatter(to + i * step, values, size - i, step);
    }
  });
}

/// What the mask adds to the scores of one row for some keys, and zeros up to a padded length.
inline void ReadMask(const Block& block, std::int64_t row, std::int64_t first_key,
                     std::int64_t count, float* to) {
  Heads part = block.mask;
  part.size = count;
  const auto bytes = static_cast<std::int64_t>(kDataTypeToSize.at(part.dtype));
  char* const from = block.Row(part, row) + first_key * part.step * bytes;
  if (part.dtype != DataType::kUInt8) return ReadRows(part, &from, 1, to, 0);

  std::int64_t i = 0;
  // A constant count is what lets the compiler use vectors.
  for (constexpr int kRun = 16; part.step == 1 && i + kRun <= count; i += kRun) {
    char run[kRun];
    std::memcpy(run, from + i, kRun);
    for (int j = 0; j < kRun; ++j) to[i + j] = run[j] ? 0 : kHidden;
  }
  for (; i < Padded(count); ++i) to[i] = i >= count || from[i * part.step] ? 0 : kHidden;
}

/// Turns a square of `kWidth` rows into columns.
inline void TransposeSquare(const float* from, std::int64_t from_pitch, float* to,
                            std::int64_t to_pitch) {
  Floats square[kWidth];
  INFINI_OPS_UNROLL for (int i = 0; i < kWidth; ++i) square[i] = Load(from + i * from_pitch);
  Transpose(square);
  INFINI_OPS_UNROLL for (int i = 0; i < kWidth; ++i) Store(to + i * to_pitch, square[i]);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_ROWS_H_
