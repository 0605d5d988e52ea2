#ifndef INFINI_OPS_BACKENDS_CPU_QUANTISED_READER_H_
#define INFINI_OPS_BACKENDS_CPU_QUANTISED_READER_H_

// Decodes a panel into registers, a block at a time.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "backends/cpu/quantised/kernel.h"
#include "backends/cpu/simd/simd.h"
#include "core/layout.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr std::int64_t kPanelColumns = kPanelVectors * kLanes<float>;

INFINI_OPS_SIMD_INLINE Floats ToFloats(Words integers) {
  return __builtin_convertvector(BitCast<Vector<std::int32_t>>(integers), Floats);
}

/// One vector of a header's item, whose elements are `T`.
template <class T>
INFINI_OPS_SIMD_INLINE auto LoadItem(const std::byte* item, int vector) {
  const T* const from = reinterpret_cast<const T*>(item) + vector * kLanes<float>;
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    return ZeroExtendBytes(from);
  } else {
    return Load(from);
  }
}

INFINI_OPS_SIMD_INLINE Floats LoadItem(const std::byte* item, int vector, DataType dtype) {
  if (dtype == DataType::kUInt8) return ToFloats(LoadItem<std::uint8_t>(item, vector));
  if (dtype == DataType::kFloat16) return LoadItem<Float16>(item, vector);
  if (dtype == DataType::kBFloat16) return LoadItem<BFloat16>(item, vector);
  return LoadItem<float>(item, vector);
}

/// What turns a group's levels into weights, for one vector of columns.
struct GroupScale {
  Floats scale;
  Floats offset;      // If the layout has offsets.
  Floats zero_point;  // With `Scaling::kAsGiven`. The offset then follows from it, and is rounded.
};

using PanelScales = GroupScale[kPanelVectors];

template <QuantisedLayout kLayout>
INFINI_OPS_SIMD_INLINE void ReadTwoLevels(const std::byte* header, int vector,
                                          PanelScales* groups) {
  constexpr int kBits = kLayout.factor_bits;
  constexpr int kGroups = kLayout.header_groups();
  const auto factor = [&](int i) INFINI_OPS_INLINE_LAMBDA {
    const auto word = [&](int index) INFINI_OPS_INLINE_LAMBDA {
      return LoadItem<std::uint32_t>(header + (2 * kLayout.halves() + 4 * index) * kPanelColumns,
                                     vector);
    };
    const int bit = i * kBits % 32;
    Words bits = word(i * kBits / 32) >> bit;
    if (bit + kBits > 32) bits |= word(i * kBits / 32 + 1) << (32 - bit);
    return ToFloats(bit + kBits == 32 ? bits : bits & ((1U << kBits) - 1));
  };
  const Floats unit = LoadItem<Float16>(header, vector);
  if constexpr (kLayout.has_offsets) {
    const Floats offset_unit = -LoadItem<Float16>(header + 2 * kPanelColumns, vector);
    INFINI_OPS_UNROLL for (int group = 0; group < kGroups; ++group) {
      groups[group][vector].scale = unit * factor(group);
      groups[group][vector].offset = offset_unit * factor(kGroups + group);
    }
  } else {
    const Floats bias = unit * -float{1 << (kBits - 1)};
    INFINI_OPS_UNROLL for (int group = 0; group < kGroups; ++group) {
      groups[group][vector].scale = Fma(unit, factor(group), bias);
    }
  }
}

template <QuantisedLayout kLayout>
INFINI_OPS_SIMD_INLINE void ReadGivenScales(const std::byte* header, int vector,
                                            const GivenScales& given, PanelScales* groups) {
  const auto item_bytes = [](DataType dtype) {
    return kPanelColumns * (dtype == DataType::kFloat32 ? 4 : dtype == DataType::kUInt8 ? 1 : 2);
  };
  constexpr int kGroups = kLayout.header_groups();
  INFINI_OPS_UNROLL for (int index = 0; index < kGroups; ++index) {
    GroupScale& group = groups[index][vector];
    group.scale = LoadItem(header, vector, given.scale_dtype);
    header += item_bytes(given.scale_dtype);
    group.zero_point = Splat<float>(kLayout.zero);
    if (kLayout.has_offsets && given.zero_dtype) {
      group.zero_point = LoadItem(header, vector, *given.zero_dtype);
      header += item_bytes(*given.zero_dtype);
    }
    group.offset = (float{kLayout.zero} - group.zero_point) * group.scale;
  }
}

template <QuantisedLayout kLayout>
INFINI_OPS_SIMD_INLINE void ReadHeader(const std::byte* header, const GivenScales& given,
                                       PanelScales* groups) {
  INFINI_OPS_UNROLL for (int vector = 0; vector < kPanelVectors; ++vector) {
    if constexpr (kLayout.scaling == Scaling::kTwoLevel) {
      ReadTwoLevels<kLayout>(header, vector, groups);
    } else if constexpr (kLayout.scaling == Scaling::kAsGiven) {
      ReadGivenScales<kLayout>(header, vector, given, groups);
    } else if constexpr (kLayout.scaling == Scaling::kPowerOfTwo) {
      // 2^(exponent - 128), as the levels are doubled. The first two are subnormal.
      const Words exponent = LoadItem<std::uint8_t>(header, vector);
      groups[0][vector].scale =
          BitCast<Floats>(exponent < 2 ? (exponent + 1) << 21U : (exponent - 1) << 23U);
    } else {
      groups[0][vector].scale = LoadItem<Float16>(header, vector);
      if constexpr (kLayout.has_offsets) {
        groups[0][vector].offset = LoadItem<Float16>(header + 2 * kPanelColumns, vector);
      }
    }
  }
}

/// A block's codes where they lie. Each vector is decoded when it is asked for, so that a kernel
/// which uses it at once needs no room for the others.
template <QuantisedLayout kLayout>
struct BlockCodes {
  const std::byte* codes;
  std::int64_t stream_pitch;

  /// A byte each.
  INFINI_OPS_SIMD_INLINE Words Codes(int step, int vector) const {
    Words code{};
    INFINI_OPS_UNROLL for (int width = 8; width > 0; width /= 2) {
      if (!(kLayout.bits & width)) continue;
      const int before = kLayout.before_plane(width);
      const Words word =
          LoadItem<std::uint32_t>(codes + OffsetOfCodes(kLayout, before + step * width / 8, vector,
                                                        stream_pitch, kVectorBytes),
                                  0);
      const int shift = step * width % 8 - before;
      code |= (shift < 0 ? word << -shift : word >> shift) &
              (((1U << width) - 1) << before) * 0x01010101U;
    }
    return code;
  }

  INFINI_OPS_SIMD_INLINE Words Levels(int step, int vector) const {
    const Words code = Codes(step, vector);
    if (kLayout.alphabet == Alphabet::kNonLinear) return LookUpBytes(kNonLinearLevels, code);
    if (kLayout.alphabet == Alphabet::kFloat4) return LookUpBytes(kFloat4Levels, code);
    return code;
  }

  /// The lower (0) or upper (1) four bits of the levels.
  INFINI_OPS_SIMD_INLINE Words Nibbles(int nibble, int step, int vector) const {
    if (kLayout.alphabet == Alphabet::kNonLinear) {
      return LookUpBytes(kNonLinearNibbles.levels[nibble], Codes(step, vector));
    }
    return Levels(step, vector) >> 4 * nibble & 0x0f0f0f0fU;
  }
};

/// Calls `visit(codes, scales of its groups)` for each block in turn.
template <QuantisedLayout kLayout, class Visit>
INFINI_OPS_SIMD_INLINE void ForEachBlock(const PanelPart& part, const Visit& visit) {
  constexpr bool kIsTwoLevel = kLayout.scaling == Scaling::kTwoLevel;
  constexpr std::int64_t kStride = std::int64_t{kLayout.stream_vectors()} * kVectorBytes;
  constexpr int kStreams = kLayout.streams();
  const QuantisedMatrix& matrix = *part.matrix;
  const std::int64_t header_blocks = kLayout.scaling == Scaling::kAsGiven
                                         ? matrix.header_blocks
                                         : kLayout.header_groups() / kLayout.block_groups();
  const std::int64_t header_bytes = matrix.header_bytes;
  const std::int64_t pitch = matrix.stream_pitch;
  const std::int64_t ahead = part.prefetch_blocks * kStride;
  const std::int64_t header_ahead =
      DivideRoundingUp(part.prefetch_blocks, header_blocks) * header_bytes;
  const std::byte* header = matrix.HeaderOf(part.panel, part.first_block);
  const std::byte* codes = matrix.CodesOf(part.panel, part.first_block);
  std::int64_t index = part.first_block % header_blocks;
  for (std::int64_t left = part.blocks; left > 0; header += header_bytes, index = 0) {
    PanelScales scales[kLayout.header_groups()];
    ReadHeader<kLayout>(header, matrix.given, scales);
    for (std::int64_t at = 0; at < header_bytes; at += kCacheLineBytes) {
      Prefetch<2>(header, header_ahead + at);
    }
    do {
      // Where blocks share a line, they take turns at the streams.
      constexpr int kTurns = kStride < kCacheLineBytes ? 2 : 1;
      auto next = reinterpret_cast<std::intptr_t>(codes) + ahead + (left & (kTurns - 1)) * pitch;
      asm("" : "+r"(next));  // Or each stream's distance takes a second register.
      INFINI_OPS_UNROLL for (int stream = 0; stream < kStreams; stream += kTurns) {
        PrefetchElements<2, kStride, char>(nullptr, next + stream * pitch);
      }
      visit(BlockCodes<kLayout>{codes, pitch},
            scales + (kIsTwoLevel ? index * kLayout.block_groups() : 0));
      codes += kStride;
    } while (--left > 0 && ++index < header_blocks);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_READER_H_
