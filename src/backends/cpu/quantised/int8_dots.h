#ifndef INFINI_OPS_BACKENDS_CPU_QUANTISED_INT8_DOTS_H_
#define INFINI_OPS_BACKENDS_CPU_QUANTISED_INT8_DOTS_H_

// Exact integer dot products of a block's levels with rows of int8 activations, by whichever
// instruction the ISA has.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "backends/cpu/quantised/reader.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class V>
inline constexpr bool kHasUnsignedDot = requires(V v) { DotUnsignedBytes(v, v, v); };
template <class V>
inline constexpr bool kHasSignedDot = requires(V v) { DotSignedBytes(v, v, v); };
template <class V>
inline constexpr bool kHasByteMatrices = requires(V v) { MultiplyByteMatrices(v, v, v); };

/// Levels from 0 to `kLargest`, in the form that the instruction takes. It may hold them less
/// `kShift`.
template <int kLargest, class V>
class DotOperands {
 public:
  /// Without a dot instruction, products are first added up in 16 bits. Two whole bytes would
  /// saturate that, so they are multiplied a nibble at a time.
  static constexpr bool kByPairs = !kHasUnsignedDot<V> && !kHasSignedDot<V>;
  static constexpr int kDigits = kByPairs && kLargest > 127 ? 2 : 1;
  static constexpr int kStepsIn16Bits =
      std::bit_floor(32767U / (2 * 127 * (kDigits == 2 ? 15 : kLargest)));
  static constexpr int kShift = kHasSignedDot<V> && kLargest > 127 ? 128 : 0;

  INFINI_OPS_SIMD_INLINE explicit DotOperands(const BlockLevels& levels) {
    INFINI_OPS_UNROLL for (int step = 0; step < kBlockSteps; ++step) {
      INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
        const V level = levels[step][j];
        if constexpr (kDigits == 2) {
          digits_[0][step][j] = level & 0x0f0f0f0fU;
          digits_[1][step][j] = level >> 4U & 0x0f0f0f0fU;
        } else {
          digits_[0][step][j] = level ^ kShift * 0x01010101U;
        }
      }
    }
  }

  /// Adds the products of `kSteps` steps from `first` on.
  template <int kSteps, int kRows, class Record>
  INFINI_OPS_SIMD_INLINE void AddTo(V (&dots)[kRows][kPanelVectors], const Record* rows,
                                    int first) const {
    if constexpr (kByPairs) {
      constexpr int kRun = std::min(kSteps, kStepsIn16Bits);
      INFINI_OPS_UNROLL for (int step = first; step < first + kSteps; step += kRun) {
        AddByPairs<kRun>(dots, rows, step);
      }
    } else if constexpr (kHasByteMatrices<V> && kRows % 2 == 0) {
      AddByMatrices<kSteps>(dots, rows, first);
    } else {
      INFINI_OPS_UNROLL for (int step = first; step < first + kSteps; ++step) {
        INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
          const V a = Splat(rows[i].steps[step]);
          INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
            if constexpr (kHasSignedDot<V>) {
              dots[i][j] = DotSignedBytes(dots[i][j], digits_[0][step][j], a);
            } else {
              dots[i][j] = DotUnsignedBytes(dots[i][j], digits_[0][step][j], a);
            }
          }
        }
      }
    }
  }

 private:
  template <int kSteps, int kRows, class Record>
  INFINI_OPS_SIMD_INLINE void AddByPairs(V (&dots)[kRows][kPanelVectors], const Record* rows,
                                         int first) const {
    Shorts pairs[kDigits][kRows][kPanelVectors] = {};
    INFINI_OPS_UNROLL for (int step = first; step < first + kSteps; ++step) {
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        const V a = Splat(rows[i].steps[step]);
        INFINI_OPS_UNROLL for (int s = 0; s < kDigits * kPanelVectors; ++s) {
          Shorts& sum = pairs[s / kPanelVectors][i][s % kPanelVectors];
          sum = AddBytePairs(sum, digits_[s / kPanelVectors][step][s % kPanelVectors], a);
        }
      }
    }
    INFINI_OPS_UNROLL for (int digit = 0; digit < kDigits; ++digit) {
      INFINI_OPS_UNROLL for (int s = 0; s < kRows * kPanelVectors; ++s) {
        V& dot = dots[s / kPanelVectors][s % kPanelVectors];
        dot =
            AddShortPairs(dot, pairs[digit][s / kPanelVectors][s % kPanelVectors], digit ? 16 : 1);
      }
    }
  }

  /// The instruction multiplies 2 rows by 2 columns over 2 steps, in vectors of four lanes.
  template <int kSteps, int kRows, class Record>
  INFINI_OPS_SIMD_INLINE void AddByMatrices(V (&dots)[kRows][kPanelVectors], const Record* rows,
                                            int first) const {
    INFINI_OPS_UNROLL for (int i = 0; i < kRows; i += 2) {
      INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
        TransposeBlocks<2>(dots[i][j], dots[i + 1][j]);
        INFINI_OPS_UNROLL for (int step = first; step < first + kSteps; step += 2) {
          const V a{rows[i].steps[step], rows[i].steps[step + 1], rows[i + 1].steps[step],
                    rows[i + 1].steps[step + 1]};
          const V upper = digits_[0][step][j];
          const V lower = digits_[0][step + 1][j];
          dots[i][j] = MultiplyByteMatrices(dots[i][j], a,
                                            __builtin_shufflevector(upper, lower, 0, 4, 1, 5));
          dots[i + 1][j] = MultiplyByteMatrices(dots[i + 1][j], a,
                                                __builtin_shufflevector(upper, lower, 2, 6, 3, 7));
        }
        TransposeBlocks<2>(dots[i][j], dots[i + 1][j]);
      }
    }
  }

  V digits_[kDigits][kBlockSteps][kPanelVectors];
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_INT8_DOTS_H_
