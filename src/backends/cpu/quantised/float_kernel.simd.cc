// Float activations against the very weights that `unpack` gives.

#include <array>
#include <utility>

#include "backends/cpu/quantised/reader.h"

namespace infini::ops::cpu {
namespace {

/// E4M3 in the low byte. No step makes a subnormal float, which would be slow.
INFINI_OPS_SIMD_INLINE Floats WidenFloat8(Words code) {
  const Words magnitude = code & 0x7fU;
  const auto normal = BitCast<Floats>((magnitude << 20U) + ((127U - 7U) << 23U));
  const Floats subnormal = Fma(normal, Splat(2.0F), Splat(-0x1p-6F));
  const auto finite = BitCast<Words>(subnormal < normal ? subnormal : normal);
  return BitCast<Floats>(magnitude == 0x7fU ? ~Words{} : finite | (code << 24U & 0x80000000U));
}

template <QuantisedLayout kLayout>
INFINI_OPS_SIMD_INLINE Floats WeightsOf(Words levels, int byte, const GroupScale& group) {
  const Words shifted = levels >> (8 * byte);
  if constexpr (kLayout.alphabet == Alphabet::kFloat8) return WidenFloat8(shifted) * group.scale;
  const Floats level = ToFloats(byte == kStepSize - 1 ? shifted : shifted & 0xffU);
  if constexpr (kLayout.scaling == Scaling::kAsGiven) {
    return (level - group.zero_point) * group.scale;
  } else if constexpr (kLayout.scaling == Scaling::kPowerOfTwo) {
    return (level - float{kLayout.zero}) * group.scale;
  } else {  // Both products are exact.
    return Fma(level, group.scale,
               kLayout.has_offsets ? group.offset : group.scale * -float{kLayout.zero});
  }
}

using PanelRow = Floats[kPanelVectors];

/// A block's levels, for loops that are not unrolled.
struct BlockLevels {
  Words steps[kBlockSteps][kPanelVectors];

  template <QuantisedLayout kLayout>
  INFINI_OPS_SIMD_INLINE explicit BlockLevels(const BlockCodes<kLayout>& codes) {
    INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
      INFINI_OPS_UNROLL for (int step = 0; step < kBlockSteps; ++step) {
        steps[step][j] = codes.Levels(step, j);
      }
    }
  }
};

/// Calls `visit(element, its weights)` down a block.
template <QuantisedLayout kLayout, class Visit>
INFINI_OPS_SIMD_INLINE void ForEachWeight(const BlockLevels& levels, const PanelScales* scales,
                                          const Visit& visit) {
  constexpr int kGroupSteps = kLayout.group / kStepSize;
  INFINI_OPS_UNROLL for (int group = 0; group < kBlockSteps / kGroupSteps; ++group) {
    const PanelScales own = {scales[group][0], scales[group][1]};
    for (int step = group * kGroupSteps; step < (group + 1) * kGroupSteps; ++step) {
      INFINI_OPS_UNROLL for (int byte = 0; byte < kStepSize; ++byte) {
        const PanelRow weights = {WeightsOf<kLayout>(levels.steps[step][0], byte, own[0]),
                                  WeightsOf<kLayout>(levels.steps[step][1], byte, own[1])};
        visit(step * kStepSize + byte, weights);
      }
    }
  }
}

template <QuantisedLayout kLayout>
INFINI_OPS_SIMD_INLINE void DecodeBlock(const BlockLevels& levels, const PanelScales* scales,
                                        float* to) {
  ForEachWeight<kLayout>(levels, scales, [&](int k, const PanelRow& row) INFINI_OPS_INLINE_LAMBDA {
    Store(to + k * kPanelColumns, row[0]);
    Store(to + k * kPanelColumns + kLanes<float>, row[1]);
  });
}

template <QuantisedLayout kLayout>
void DecodePanel(const PanelPart& part, float* to) {
  ForEachBlock<kLayout>(part, [&](auto codes, const auto* scales) INFINI_OPS_INLINE_LAMBDA {
    DecodeBlock<kLayout>(BlockLevels(codes), scales, to);
    to += kBlockSize * kPanelColumns;
  });
}

/// The products of some rows with one block. They start from zero, which keeps rounding small.
template <int kRows>
struct BlockProducts {
  const float* rows;
  Floats products[kRows][kPanelVectors] = {};

  INFINI_OPS_SIMD_INLINE void Add(int k, const PanelRow& weights) {
    INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
      const Floats factor = Splat(rows[i * kBlockSize + k]);
      INFINI_OPS_UNROLL for (int j = 0; j < kPanelVectors; ++j) {
        products[i][j] = Fma(factor, weights[j], products[i][j]);
      }
    }
  }

  INFINI_OPS_SIMD_INLINE void AddTo(float* sums) const {
    INFINI_OPS_UNROLL for (int s = 0; s < kRows * kPanelVectors; ++s) {
      float* const at = sums + s * kLanes<float>;
      Store(at, Load(at) + products[s / kPanelVectors][s % kPanelVectors]);
    }
  }
};

template <int kRows>
void MultiplyDecoded(const float* weights, const float* rows, float* sums) {
  BlockProducts<kRows> block{rows};
  for (std::int64_t k = 0; k < kBlockSize; ++k, weights += kPanelColumns) {
    PrefetchElements<1, 1>(rows, kRows * (kBlockSize + k));  // The rows that come next.
    block.Add(static_cast<int>(k), {Load(weights), Load(weights + kLanes<float>)});
  }
  block.AddTo(sums);
}

[[gnu::noinline]] void MultiplyDecoded(const float* weights, const float* records,
                                       std::int64_t rows, float* sums) {
  // The products take three quarters of the registers.
  constexpr int kMostRows = kRegisters * 3 / 4 / kPanelVectors;
  static constexpr auto kKernels = []<int... kRow>(std::integer_sequence<int, kRow...>) {
    return std::array{MultiplyDecoded<kRow + 1>...};
  }(std::make_integer_sequence<int, kMostRows>{});
  while (rows > 0) {
    // The last two share what is left: a thin one would wait on its few sums.
    const std::int64_t count =
        rows <= kMostRows ? rows : std::min<std::int64_t>(kMostRows, rows / 2);
    kKernels[count - 1](weights, records, sums);
    records += count * kBlockSize;
    sums += count * kPanelColumns;
    rows -= count;
  }
}

/// For so few rows that storing the weights would take longer than multiplying by them.
template <QuantisedLayout kLayout, int kRows>
INFINI_OPS_SIMD_INLINE void MultiplyAsDecoded(const BlockLevels& levels, const PanelScales* scales,
                                              const float* rows, float* sums) {
  BlockProducts<kRows> block{rows};
  ForEachWeight<kLayout>(levels, scales, [&](int k, const PanelRow& row) INFINI_OPS_INLINE_LAMBDA {
    block.Add(k, row);
  });
  block.AddTo(sums);
}

template <QuantisedLayout kLayout>
void MultiplyFloats(const PanelPart& part, const void* records, std::int64_t rows, float* sums) {
  const auto* a = static_cast<const float*>(records);
  ForEachBlock<kLayout>(part, [&](auto codes, const auto* scales) INFINI_OPS_INLINE_LAMBDA {
    const BlockLevels levels(codes);
    if (rows == 1) {
      MultiplyAsDecoded<kLayout, 1>(levels, scales, a, sums);
    } else if (rows == 2) {
      MultiplyAsDecoded<kLayout, 2>(levels, scales, a, sums);
    } else {
      alignas(kCacheLineBytes) float weights[kBlockSize * kPanelColumns];
      DecodeBlock<kLayout>(levels, scales, weights);
      MultiplyDecoded(weights, a, rows, sums);
    }
    a += rows * kBlockSize;
  });
}

}  // namespace

template <>
QuantisedKernel FloatKernelOn<kIsa>(const QuantisedLayout& layout) {
  return VisitLayout(layout, []<QuantisedLayout kLayout> {
    return QuantisedKernel{MultiplyFloats<kLayout>, nullptr, kBlockSize * kBytes<float>};
  });
}

template <>
PanelDecoder DecoderOn<kIsa>(const QuantisedLayout& layout) {
  return VisitLayout(layout, []<QuantisedLayout kLayout> { return &DecodePanel<kLayout>; });
}

}  // namespace infini::ops::cpu
