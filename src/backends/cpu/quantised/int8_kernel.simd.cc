// Int8 activations: exact integer sums for each group, scaled and added up in float32.

#include "backends/cpu/quantised/int8_dots.h"
#include "backends/cpu/quantised/int8_records.h"

namespace infini::ops::cpu {
namespace {

template <QuantisedLayout kLayout>
struct Int8Product {
  static constexpr int kGroups = kLayout.block_groups();
  using Operands = DotOperands<kLayout.largest_level(), Words>;
  using Record = Int8Record<kGroups>;

  /// If a scale times the carrier is exact, sums that start from the carrier's bits need no
  /// conversion: one FMA takes the carrier out again and scales them.
  static constexpr bool kRidesCarrier =
      kIsa != Isa::kPortable &&
      (kLayout.scaling == Scaling::kHalf || kLayout.scaling == Scaling::kTwoLevel);

  static constexpr std::uint32_t kStart = kRidesCarrier ? kIntegerCarrierBits : 0;
  static constexpr std::uint32_t kZero = kLayout.zero - Operands::kShift;

  static void MakeRecords(const float* blocks, std::int64_t count, void* records) {
    MakeInt8Records(blocks, count, kZero, kStart, static_cast<Record*>(records));
  }

  INFINI_OPS_SIMD_INLINE static Floats Scaled(Words dot, Floats scale) {
    if constexpr (kRidesCarrier) return Fma(BitCast<Floats>(dot), scale, scale * -kIntegerCarrier);
    return ToFloats(dot) * scale;
  }

  template <int kRows>
  INFINI_OPS_SIMD_INLINE static void AddRows(const Operands& weights, const PanelScales* scales,
                                             const Record* rows, float* sums) {
    constexpr int kSteps = kLayout.group / kStepSize;
    Floats products[kRows][kPanelVectors];
    INFINI_OPS_UNROLL for (int group = 0; group < kGroups; ++group) {
      Words dots[kRows][kPanelVectors];
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        INFINI_OPS_UNROLL for (Words& dot : dots[i]) {
          dot = Splat(kZero == 0 ? kStart : rows[i].start[group]);
        }
      }
      weights.template AddTo<kSteps>(dots, rows, group * kSteps);
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
        INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
          const GroupScale& own = scales[group][j];
          Floats product = Scaled(dots[i][j], own.scale);
          if (kLayout.has_offsets) product = Fma(own.offset, Splat(rows[i].sum[group]), product);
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

  static void Multiply(const PanelPart& part, const void* records, std::int64_t rows,
                       float* __restrict sums) {
    // More would spill the weights, and rows overlap in the processor anyway.
    constexpr int kRows = Operands::kByPairs && kGroups > 1 ? 1 : 2;
    const auto* a = static_cast<const Record*>(records);
    ForEachBlock<kLayout>(part, [&](const auto& levels,
                                    const auto* scales) INFINI_OPS_INLINE_LAMBDA {
      const Operands weights(levels);
      PanelScales own[kGroups];
      INFINI_OPS_UNROLL for (int s = 0; s < kGroups * kPanelVectors; ++s) {
        own[s / kPanelVectors][s % kPanelVectors] = scales[s / kPanelVectors][s % kPanelVectors];
      }
      float* to = sums;
      const Record* const end = a + rows;
      for (; end - a >= kRows; a += kRows, to += kRows * kPanelColumns) {
        AddRows<kRows>(weights, own, a, to);
      }
      _Pragma("GCC unroll 1") for (; a < end; ++a, to += kPanelColumns)
          AddRows<1>(weights, own, a, to);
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
