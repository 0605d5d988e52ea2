#include "backends/cpu/ops/cutlass_scaled_mm/dots.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/quantised/int8_dots.h"
#include "backends/cpu/simd/reduce.h"

namespace infini::ops::cpu {
namespace {

template <class V>
class ByteDots {
 public:
  /// Without a dot instruction, products are first added up in 16 bits, which whole bytes would
  /// overflow. An activation is then `16 · high + low`, with two digits from -8 to 8.
  static constexpr int kDigits =
      kHasUnsignedDot<V> || (kHasSignedDot<V> && kIsa != Isa::kNeon) ? 1 : 2;

  /// Each vector of values becomes a vector for each digit.
  static std::uint32_t MakeDigits(const std::int8_t* row, std::int64_t k, std::int8_t* to) {
    using Bytes = Vector<std::int8_t>;
    for (std::int64_t at = 0; at < k; at += kVectorBytes) {
      const Bytes values = LoadUpTo<Bytes>(row + at, k - at);
      const Bytes high = (values >> 4) + (values >> 3 & 1);
      const Bytes digits[] = {kDigits == 1 ? values : ((values & 15) ^ 8) - 8, high};
      std::memcpy(to + at * kDigits, digits, std::size_t{kDigits} * kVectorBytes);
    }
    std::int32_t sum = 0;
    for (std::int64_t at = 0; at < k; ++at) sum += row[at];
    return static_cast<std::uint32_t>(-sum) * kShift;
  }

  static void Multiply(ByteLines rows, ByteLines columns, std::int64_t k, std::uint32_t* sums) {
    constexpr int kRows = 4 / kDigits;
    std::int64_t top = 0;
    for (; top + kRows <= rows.count; top += kRows) {
      MultiplyRows<kRows, kRegisters / 8>(rows, top, columns, k, sums);
    }
    for (; top < rows.count; ++top) MultiplyRows<1, 4>(rows, top, columns, k, sums);
  }

 private:
  /// What is added to each weight, for an instruction that takes one side unsigned.
  static constexpr std::uint32_t kShift = kHasSignedDot<V> ? 0 : 128;
  /// 16 bits hold this many steps of two products of 255 and 8.
  static constexpr int kRun = 8;
  static constexpr bool kByPairs = !kHasUnsignedDot<V> && !kHasSignedDot<V>;
  using Partial = std::conditional_t<kByPairs, Shorts, V>;

  template <class To>
  INFINI_OPS_SIMD_INLINE static To LoadUpTo(const std::int8_t* from, std::int64_t bytes) {
    if (bytes < kVectorBytes) return LoadBytes<To>(from, bytes);
    To whole;
    std::memcpy(&whole, from, sizeof(whole));
    return whole;
  }

  INFINI_OPS_SIMD_INLINE static Partial AddProducts(Partial sums, V weights, V digits) {
    if constexpr (kByPairs) {
      return AddBytePairs(sums, weights, digits);
    } else if constexpr (kHasSignedDot<V>) {
      return DotSignedBytes(sums, weights, digits);
    } else {
      return DotUnsignedBytes(sums, weights, digits);
    }
  }

  template <int kRows, int kColumns>
  struct Tile {
    /// `steps` vectors from `first` on, of which the weights have `bytes` each.
    INFINI_OPS_SIMD_INLINE void AddRun(std::int64_t first, std::int64_t steps, std::int64_t bytes) {
      Partial partials[kRows][kColumns][kDigits] = {};
      for (std::int64_t at = first; at < first + steps * kVectorBytes; at += kVectorBytes) {
        V weights[kColumns];
        INFINI_OPS_UNROLL for (int j = 0; j < kColumns; ++j) {
          weights[j] = InRegister(LoadUpTo<V>(columns[j] + at, bytes) ^ kShift * 0x01010101U);
        }
        INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
          INFINI_OPS_UNROLL for (int d = 0; d < kDigits; ++d) {
            const V digits = InRegister(
                LoadUpTo<V>(rows[i] + at * kDigits + std::int64_t{d} * kVectorBytes, kVectorBytes));
            INFINI_OPS_UNROLL for (int j = 0; j < kColumns; ++j) {
              partials[i][j][d] = AddProducts(partials[i][j][d], weights[j], digits);
            }
          }
        }
      }
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        INFINI_OPS_UNROLL for (int j = 0; j < kColumns; ++j) {
          INFINI_OPS_UNROLL for (int d = 0; d < kDigits; ++d) {
            if constexpr (kByPairs) {
              sums[i][j] = AddShortPairs(sums[i][j], partials[i][j][d], d == 0 ? 1 : 16);
            } else {
              sums[i][j] += partials[i][j][d] << 4 * d;
            }
          }
        }
      }
    }

    const std::int8_t* rows[kRows];
    const std::int8_t* columns[kColumns];
    V sums[kRows][kColumns];
  };

  template <int kRows, int kColumns>
  [[gnu::noinline]] static void MultiplyRows(ByteLines rows, std::int64_t top, ByteLines columns,
                                             std::int64_t k, std::uint32_t* sums) {
    const std::int64_t steps = k / kVectorBytes;
    const std::int64_t run = kByPairs ? kRun : steps;
    for (std::int64_t left = 0; left < columns.count; left += kColumns) {
      Tile<kRows, kColumns> tile = {};
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        tile.rows[i] = rows.data + (top + i) * rows.pitch;
      }
      INFINI_OPS_UNROLL for (int j = 0; j < kColumns; ++j) {
        tile.columns[j] = columns.data + std::min(left + j, columns.count - 1) * columns.pitch;
      }
      for (std::int64_t step = 0; step < steps; step += run) {
        tile.AddRun(step * kVectorBytes, std::min(run, steps - step), kVectorBytes);
      }
      if (k % kVectorBytes != 0) tile.AddRun(steps * kVectorBytes, 1, k % kVectorBytes);
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        INFINI_OPS_UNROLL for (int j = 0; j < kColumns; ++j) {
          if (left + j >= columns.count) continue;
          sums[(top + i) * columns.count + left + j] += SumOfLanes(tile.sums[i][j]);
        }
      }
    }
  }
};

}  // namespace

template <>
ByteDotKernel ByteDotKernelOn<kIsa>() {
  using Dots = ByteDots<Words>;
  return {Dots::MakeDigits, Dots::Multiply, Dots::kDigits};
}

}  // namespace infini::ops::cpu
