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

/// The instruction takes levels as one or two *digits*, which may be less `shift`.
struct DigitForm {
  int count;
  int shift;
  /// Without a dot instruction, how many steps are first added up in 16 bits. Else 0.
  int steps_in_16_bits;

  static constexpr DigitForm For(int largest_level) {
    if (kHasUnsignedDot<Words>) return {1, 0, 0};
    if (kHasSignedDot<Words>) return {1, largest_level > 127 ? 128 : 0, 0};
    // Two whole bytes would saturate 16 bits, so they are multiplied a nibble at a time.
    if (largest_level > 127) return {2, 0, kBlockSteps};
    const int steps = static_cast<int>(std::bit_floor(32767U / (2 * 127 * largest_level)));
    return {1, 0, std::min(steps, kBlockSteps)};
  }
};

/// A block's digits, decoded as they are used.
template <QuantisedLayout kLayout>
struct DigitsInCodes {
  static constexpr DigitForm kForm = DigitForm::For(kLayout.largest_level());
  BlockCodes<kLayout> codes;

  INFINI_OPS_SIMD_INLINE Words operator()(int step, int digit, int vector) const {
    if constexpr (kForm.count == 2) return codes.Nibbles(digit, step, vector);
    return codes.Levels(step, vector) ^ kForm.shift * 0x01010101U;
  }
};

/// A block's digits, decoded once for many rows.
template <int kCount>
struct StoredDigits {
  Words digits[kBlockSteps][kCount][kPanelVectors];

  template <QuantisedLayout kLayout>
  INFINI_OPS_SIMD_INLINE explicit StoredDigits(const DigitsInCodes<kLayout>& from) {
    INFINI_OPS_UNROLL for (int step = 0; step < kBlockSteps; ++step) {
      INFINI_OPS_UNROLL for (int digit = 0; digit < kCount; ++digit) {
        INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
          digits[step][digit][j] = from(step, digit, j);
        }
      }
    }
  }

  INFINI_OPS_SIMD_INLINE Words operator()(int step, int digit, int vector) const {
    return digits[step][digit][vector];
  }
};

/// The dot products of `kRows` rows with a panel's columns, over `kSteps` steps.
template <DigitForm kForm, int kRows, int kSteps, class V = Words>
struct Int8Dots {
  V dots[kRows][kPanelVectors];

  /// From step `first` on. Those of row `i` start from `start(i)`.
  template <class Digits, class Record, class Start>
  INFINI_OPS_SIMD_INLINE Int8Dots(const Digits& digits, const Record* rows, int first,
                                  const Start& start) {
    // Shorts need the registers first.
    constexpr bool kByPairs = kForm.steps_in_16_bits > 0;
    INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
      INFINI_OPS_UNROLL for (V& dot : dots[i]) dot = kByPairs ? V{} : Splat(start(i));
    }
    if constexpr (kByPairs) {
      constexpr int kRun = std::min(kSteps, kForm.steps_in_16_bits);
      INFINI_OPS_UNROLL for (int step = first; step < first + kSteps; step += kRun) {
        AddByPairs<kRun>(digits, rows, step);
      }
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        INFINI_OPS_UNROLL for (V& dot : dots[i]) dot += start(i);
      }
    } else if constexpr (kHasByteMatrices<V> && kRows % 2 == 0) {
      AddByMatrices(digits, rows, first);
    } else {
      AddByDots(digits, rows, first);
    }
  }

 private:
  template <class Digits, class Record>
  INFINI_OPS_SIMD_INLINE void AddByDots(const Digits& digits, const Record* rows, int first) {
    INFINI_OPS_UNROLL for (int step = first; step < first + kSteps; ++step) {
      const V weights[kPanelVectors] = {InRegister(digits(step, 0, 0)),
                                        InRegister(digits(step, 0, 1))};
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        const V a = Splat(rows[i].steps[step]);
        INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
          if constexpr (kHasSignedDot<V>) {
            dots[i][j] = DotSignedBytes(dots[i][j], weights[j], a);
          } else {
            dots[i][j] = DotUnsignedBytes(dots[i][j], weights[j], a);
          }
        }
      }
    }
  }

  template <int kRun, class Digits, class Record>
  INFINI_OPS_SIMD_INLINE void AddByPairs(const Digits& digits, const Record* rows, int first) {
    constexpr int kWeights = kForm.count * kPanelVectors;
    Shorts pairs[kRows][kWeights] = {};
    INFINI_OPS_UNROLL for (int step = first; step < first + kRun; ++step) {
      V weights[kWeights];
      INFINI_OPS_UNROLL for (int s = 0; s < kWeights; ++s) {
        weights[s] = InRegister(digits(step, s / kPanelVectors, s % kPanelVectors));
      }
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        const V a = Splat(rows[i].steps[step]);
        INFINI_OPS_UNROLL for (int s = 0; s < kWeights; ++s) {
          pairs[i][s] = AddBytePairs(pairs[i][s], weights[s], a);
        }
      }
    }
    INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
      INFINI_OPS_UNROLL for (int s = 0; s < kWeights; ++s) {
        V& dot = dots[i][s % kPanelVectors];
        dot = AddShortPairs(dot, pairs[i][s], s < kPanelVectors ? 1 : 16);
      }
    }
  }

  /// The instruction multiplies 2 rows by 2 columns over 2 steps, in vectors of four lanes.
  template <class Digits, class Record>
  INFINI_OPS_SIMD_INLINE void AddByMatrices(const Digits& digits, const Record* rows, int first) {
    INFINI_OPS_UNROLL for (int i = 0; i < kRows; i += 2) {
      INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
        TransposeBlocks<2>(dots[i][j], dots[i + 1][j]);
        INFINI_OPS_UNROLL for (int step = first; step < first + kSteps; step += 2) {
          const V a{rows[i].steps[step], rows[i].steps[step + 1], rows[i + 1].steps[step],
                    rows[i + 1].steps[step + 1]};
          const V upper = digits(step, 0, j);
          const V lower = digits(step + 1, 0, j);
          dots[i][j] = MultiplyByteMatrices(dots[i][j], a,
                                            __builtin_shufflevector(upper, lower, 0, 4, 1, 5));
          dots[i + 1][j] = MultiplyByteMatrices(dots[i + 1][j], a,
                                                __builtin_shufflevector(upper, lower, 2, 6, 3, 7));
        }
        TransposeBlocks<2>(dots[i][j], dots[i + 1][j]);
      }
    }
  }
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_INT8_DOTS_H_
