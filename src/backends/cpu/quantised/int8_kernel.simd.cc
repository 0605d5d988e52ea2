// Int8 activations: exact integer sums for each group, scaled and added up in float32.

#include "backends/cpu/quantised/int8_dots.h"
#include "backends/cpu/quantised/int8_records.h"

namespace infini::ops::cpu {
namespace {

/// All that a layout means for the arithmetic once a block is decoded. Many layouts share one.
struct Arithmetic {
  DigitForm form;
  int groups;
  bool has_offsets;
  bool has_zero;
  /// If a scale times the carrier is exact, sums that start from the carrier's bits need no
  /// conversion: one FMA takes the carrier out again and scales them.
  bool rides_carrier;

  static constexpr Arithmetic Of(const QuantisedLayout& layout) {
    const DigitForm form = DigitForm::For(layout.largest_level());
    return {form, layout.block_groups(), layout.has_offsets, layout.zero != form.shift,
            kIsa != Isa::kPortable &&
                (layout.scaling == Scaling::kHalf || layout.scaling == Scaling::kTwoLevel)};
  }

  constexpr std::uint32_t start() const { return rides_carrier ? kIntegerCarrierBits : 0; }
};

template <Arithmetic kArithmetic>
struct BlockProduct {
  static constexpr int kGroups = kArithmetic.groups;
  using Record = Int8Record<kGroups>;
  using Stored = StoredDigits<kArithmetic.form.count>;

  INFINI_OPS_SIMD_INLINE static Floats Scaled(Words dot, Floats scale) {
    if (kArithmetic.rides_carrier)
      return Fma(BitCast<Floats>(dot), scale, scale * -kIntegerCarrier);
    return ToFloats(dot) * scale;
  }

  template <int kRows, class Digits>
  INFINI_OPS_SIMD_INLINE static void AddRows(const Digits& digits, const PanelScales* scales,
                                             const Record* rows, float* sums) {
    constexpr int kSteps = kBlockSteps / kGroups;
    Floats products[kRows][kPanelVectors];
    INFINI_OPS_UNROLL for (int group = 0; group < kGroups; ++group) {
      const Int8Dots<kArithmetic.form, kRows, kSteps> exact(
          digits, rows, group * kSteps, [&](int i) INFINI_OPS_INLINE_LAMBDA {
            return kArithmetic.has_zero ? rows[i].start[group] : kArithmetic.start();
          });
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
          const GroupScale& own = scales[group][j];
          Floats product = Scaled(exact.dots[i][j], own.scale);
          if (kArithmetic.has_offsets)
            product = Fma(own.offset, Splat(rows[i].sum[group]), product);
          products[i][j] = group == 0 ? product : products[i][j] + product;
        }
      }
    }
    INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
      const Floats scale = Splat(rows[i].scale);
      INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
        float* const at = sums + i * kPanelColumns + j * kLanes<float>;
        Store(at, Fma(products[i][j], scale, Load(at)));
      }
    }
  }

  /// Not inlined, so that decoding's constants leave their registers.
  [[gnu::noinline]] static void AddAllRows(const Stored& digits, const PanelScales* scales,
                                           const Record* rows, std::int64_t count, float* sums) {
    // A second digit or group takes as many registers again.
    if constexpr (kArithmetic.form.count * kGroups * 16 <= kRegisters) {
      for (; count >= 4; count -= 4, rows += 4, sums += 4 * kPanelColumns) {
        AddRows<4>(digits, scales, rows, sums);
      }
    }
    for (; count >= 2; count -= 2, rows += 2, sums += 2 * kPanelColumns) {
      AddRows<2>(digits, scales, rows, sums);
    }
    if (count == 1) AddRows<1>(digits, scales, rows, sums);
  }
};

template <QuantisedLayout kLayout>
struct Int8Product {
  static constexpr Arithmetic kArithmetic = Arithmetic::Of(kLayout);
  using Block = BlockProduct<kArithmetic>;
  using Record = typename Block::Record;

  static void MakeRecords(const float* blocks, std::int64_t count, void* records) {
    MakeInt8Records(blocks, count, kLayout.zero - kArithmetic.form.shift, kArithmetic.start(),
                    static_cast<Record*>(records));
  }

  /// For so few rows that storing the digits would take longer than multiplying by them.
  template <int kRows>
  static void MultiplyAsDecoded(const PanelPart& part, const Record* a, float* __restrict sums) {
    ForEachBlock<kLayout>(part, [&](auto codes, const auto* scales) INFINI_OPS_INLINE_LAMBDA {
      Block::template AddRows<kRows>(DigitsInCodes<kLayout>{codes}, scales, a, sums);
      a += kRows;
    });
  }

  static void Multiply(const PanelPart& part, const void* records, std::int64_t rows, float* sums) {
    const auto* a = static_cast<const Record*>(records);
    if (rows == 1) return MultiplyAsDecoded<1>(part, a, sums);
    if (rows == 2) return MultiplyAsDecoded<2>(part, a, sums);
    ForEachBlock<kLayout>(part, [&](auto codes, const auto* scales) INFINI_OPS_INLINE_LAMBDA {
      Block::AddAllRows(typename Block::Stored(DigitsInCodes<kLayout>{codes}), scales, a, rows,
                        sums);
      a += rows;
    });
  }
};

}  // namespace

template <>
QuantisedKernel Int8KernelOn<kIsa>(const QuantisedLayout& layout) {
  return VisitLayout(layout, []<QuantisedLayout kLayout> {
    if constexpr (kLayout.alphabet == Alphabet::kFloat8) {
      return QuantisedKernel{};
    } else {
      using Product = Int8Product<kLayout>;
      return QuantisedKernel{Product::Multiply, Product::MakeRecords,
                             sizeof(typename Product::Record)};
    }
  });
}

}  // namespace infini::ops::cpu
