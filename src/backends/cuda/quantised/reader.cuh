#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_READER_CUH_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_READER_CUH_

// Decodes the layouts of backends/quantised. A kernel that passes constants gets code for them
// alone.

#include <cstdint>
#include <cstring>

#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/pack.cuh"
#include "backends/cuda/quantised/matrix.h"

namespace infini::ops::cuda {

/// No group is smaller than half a block.
inline constexpr int kHalfSteps = kBlockSteps / 2;

template <class To, class From>
INFINI_OPS_KERNEL_INLINE To BitsAs(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

/// The last place of this float is worth 1, for integers of up to 22 bits on either side of it.
/// So adding converts them, which a GPU does several times as fast as it casts.
inline constexpr float kCarrier = 0x1.8p23F;
inline constexpr int kCarrierBits = 0x4b400000;

INFINI_OPS_KERNEL_INLINE float SmallToFloat(std::uint32_t value) {
  return BitsAs<float>(value | std::uint32_t{kCarrierBits}) - kCarrier;
}

/// A weight is `scale * (level - zero) + offset`.
struct Line {
  float scale;
  float zero;
  float offset;
};

/// One block of one column, or of the quad that starts there.
template <int kColumns>
class BlockReader {
 public:
  using Words = Pack<std::uint32_t, kColumns>;
  /// For each half of the block.
  using Lines = Line[2][kColumns];

  INFINI_OPS_KERNEL_INLINE BlockReader(const MatrixView& matrix, std::int64_t column, int block)
      : matrix_(matrix),
        panel_(column / kPanelColumns),
        column_(static_cast<int>(column & (kPanelColumns - 1))),
        block_(block) {}

  /// A block has as many words as a code has bits.
  INFINI_OPS_KERNEL_INLINE Words LoadWord(int word) const {
    constexpr std::int64_t kQuadBytes = std::int64_t{kQuad} * kStepSize;
    const bool is_paired = matrix_.stream_quads == kPanelVectors;
    const int stream = is_paired ? word : word * kPanelVectors + column_ / kQuad;
    const std::int64_t in_stream =
        (panel_ * matrix_.blocks + block_) * (matrix_.stream_quads * kQuadBytes) +
        (is_paired ? column_ : column_ % kQuad) * std::int64_t{kStepSize};
    return *reinterpret_cast<const Words*>(matrix_.codes + stream * matrix_.stream_pitch +
                                           in_stream);
  }

  INFINI_OPS_KERNEL_INLINE void ReadLines(Lines& lines) const {
    const QuantisedLayout& layout = matrix_.layout;
    const std::int64_t index =
        panel_ * (matrix_.blocks / matrix_.header_blocks) + block_ / matrix_.header_blocks;
    const std::uint8_t* const header = matrix_.headers + index * matrix_.header_bytes;
    ReadGroup(header, 0, lines[0]);
    if (layout.group < kBlockSize) return ReadGroup(header, 1, lines[1]);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) lines[1][c] = lines[0][c];
  }

 private:
  /// The header's item that comes after `before` bytes for each column.
  template <class T>
  INFINI_OPS_KERNEL_INLINE Pack<T, kColumns> Item(const std::uint8_t* header, int before) const {
    const std::size_t offset = std::size_t{kPanelColumns} * before + column_ * sizeof(T);
    return *reinterpret_cast<const Pack<T, kColumns>*>(header + offset);
  }

  /// `group` counts within the block.
  INFINI_OPS_KERNEL_INLINE void ReadGroup(const std::uint8_t* header, int group,
                                          Line (&lines)[kColumns]) const {
    const QuantisedLayout& layout = matrix_.layout;
#pragma unroll
    for (Line& line : lines) line = {0, static_cast<float>(layout.zero), 0};
    if (layout.scaling == Scaling::kAsGiven) return ReadAsGiven(header, group, lines);
    if (layout.scaling == Scaling::kPowerOfTwo) return ReadPowersOfTwo(header, lines);
    const auto scales = Item<Float16>(header, 0);
    const auto offsets = Item<Float16>(header, layout.has_offsets ? 2 : 0);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      lines[c].scale = scales[c];
      if (layout.has_offsets) lines[c].offset = offsets[c];
    }
    if (layout.scaling == Scaling::kTwoLevel) ApplyFactors(header, group, lines);
  }

  /// 2^(exponent - 128), as the levels are doubled. The first two are subnormal.
  INFINI_OPS_KERNEL_INLINE void ReadPowersOfTwo(const std::uint8_t* header,
                                                Line (&lines)[kColumns]) const {
    const auto exponents = Item<std::uint8_t>(header, 0);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const std::uint32_t exponent = exponents.BitsAt(c);
      lines[c].scale = BitsAs<float>(exponent < 2 ? (exponent + 1) << 21U : (exponent - 1) << 23U);
    }
  }

  INFINI_OPS_KERNEL_INLINE void ApplyFactors(const std::uint8_t* header, int group,
                                             Line (&lines)[kColumns]) const {
    constexpr int kBlocks = kSuperblockSize / kBlockSize;
    const QuantisedLayout& layout = matrix_.layout;
    const int block_groups = layout.group < kBlockSize ? 2 : 1;
    const int index = block_ % kBlocks * block_groups + group;
    float factors[kColumns];
    ReadFactors(header, index, factors);
    const float bias = layout.has_offsets ? 0 : SmallToFloat(1U << (layout.factor_bits - 1));
#pragma unroll
    for (int c = 0; c < kColumns; ++c) lines[c].scale *= factors[c] - bias;
    if (!layout.has_offsets) return;
    ReadFactors(header, kBlocks * block_groups + index, factors);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) lines[c].offset *= -factors[c];
  }

  INFINI_OPS_KERNEL_INLINE void ReadFactors(const std::uint8_t* header, int index,
                                            float (&factors)[kColumns]) const {
    const int width = matrix_.layout.factor_bits;
    const int halves_bytes = matrix_.layout.has_offsets ? 4 : 2;
    const int first = index * width;
    const Words low = Item<std::uint32_t>(header, halves_bytes + first / 32 * 4);
    const Words high = Item<std::uint32_t>(header, halves_bytes + (first + width - 1) / 32 * 4);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      const std::uint64_t both = std::uint64_t{high.BitsAt(c)} << 32U | low.BitsAt(c);
      factors[c] =
          SmallToFloat(static_cast<std::uint32_t>(both >> first % 32) & ((1U << width) - 1));
    }
  }

  INFINI_OPS_KERNEL_INLINE void ReadAsGiven(const std::uint8_t* header, int group,
                                            Line (&lines)[kColumns]) const {
    const int scale_bytes = matrix_.scale_dtype == DataType::kFloat32 ? 4 : 2;
    header += std::int64_t{group} * (matrix_.header_bytes / 2);
    ReadGiven(header, 0, matrix_.scale_dtype, [&](int c, float value) { lines[c].scale = value; });
    if (!matrix_.has_zero_points) return;
    ReadGiven(header, scale_bytes, matrix_.zero_dtype,
              [&](int c, float value) { lines[c].zero = value; });
  }

  /// An element at a time: after an item of bytes, one of floats is not aligned for a quad.
  template <class Take>
  INFINI_OPS_KERNEL_INLINE void ReadGiven(const std::uint8_t* header, int before, DataType dtype,
                                          const Take& take) const {
    using Types =
        DataTypeList<DataType::kFloat16, DataType::kUInt8, DataType::kBFloat16, DataType::kFloat32>;
    VisitTypeOnDevice(Types{}, dtype, [&](auto element) {
      using T = decltype(element);
      const auto* const item =
          reinterpret_cast<const Native<T>*>(header + std::int64_t{before} * kPanelColumns);
#pragma unroll
      for (int c = 0; c < kColumns; ++c) take(c, static_cast<float>(Widen<T>(item[column_ + c])));
    });
  }

  const MatrixView& matrix_;
  std::int64_t panel_;
  int column_;  // Within the panel.
  int block_;
};

/// Eight entries of a table as the bytes of a constant, which device code can index.
constexpr std::uint64_t EightLevels(const std::uint8_t (&levels)[16], int first) {
  std::uint64_t bytes = 0;
  for (int i = 0; i < 8; ++i) bytes |= std::uint64_t{levels[first + i]} << 8 * i;
  return bytes;
}

template <std::uint64_t kLower, std::uint64_t kUpper>
struct LevelTable {
  INFINI_OPS_KERNEL_INLINE static std::uint32_t LookUp(std::uint32_t codes) {
    std::uint32_t levels = 0;
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8) {
      const std::uint32_t code = codes >> shift;
      const auto level = static_cast<std::uint32_t>((code & 8U ? kUpper : kLower) >> code % 8 * 8);
      levels |= (level & 0xffU) << shift;
    }
    return levels;
  }
};

using NonLinearTable =
    LevelTable<EightLevels(kNonLinearLevels, 0), EightLevels(kNonLinearLevels, 8)>;
using Float4Table = LevelTable<EightLevels(kFloat4Levels, 0), EightLevels(kFloat4Levels, 8)>;

/// The levels of a step of one column, a byte each, from the block's words.
template <class WordAt>
INFINI_OPS_KERNEL_INLINE std::uint32_t LevelsOf(int bits, Alphabet alphabet, int step,
                                                const WordAt& word_at) {
  std::uint32_t codes = 0;
#pragma unroll
  for (int log = 3; log >= 0; --log) {
    const int width = 1 << log;
    if (!(bits & width)) continue;
    const int before = bits & -(2 * width);
    const std::uint32_t plane = word_at(before + step * width / 8) >> step * width % 8;
    codes |= (plane & ((1U << width) - 1) * 0x01010101U) << before;
  }
  if (alphabet == Alphabet::kNonLinear) return NonLinearTable::LookUp(codes);
  return alphabet == Alphabet::kFloat4 ? Float4Table::LookUp(codes) : codes;
}

/// Element `i` of a step.
INFINI_OPS_KERNEL_INLINE float WeightOf(Alphabet alphabet, std::uint32_t levels, int i,
                                        const Line& line) {
  const std::uint32_t level = levels >> 8 * i & 0xffU;
  if (alphabet != Alphabet::kFloat8)
    return fmaf(SmallToFloat(level) - line.zero, line.scale, line.offset);
  // In a float's fields, E4M3 is too small by the difference of their biases.
  const std::uint32_t magnitude = level & 0x7fU;
  const std::uint32_t bits = magnitude == 0x7fU ? ~0U : (level & 0x80U) << 24U | magnitude << 20U;
  return BitsAs<float>(bits) * 0x1p120F * line.scale;
}

/// Calls `visit(step, its weights)` down a block of one column, in any layout.
template <class Visit>
INFINI_OPS_KERNEL_INLINE void ForEachStep(const QuantisedLayout& layout,
                                          const BlockReader<1>& reader,
                                          const BlockReader<1>::Lines& lines, const Visit& visit) {
#pragma unroll 1
  for (int step = 0; step < kBlockSteps; ++step) {
    const std::uint32_t levels = LevelsOf(layout.bits, layout.alphabet, step, [&](int word) {
      return reader.LoadWord(word).BitsAt(0);
    });
    const Line line = step < kHalfSteps ? lines[0][0] : lines[1][0];
    float weights[kStepSize];
#pragma unroll
    for (int i = 0; i < kStepSize; ++i) weights[i] = WeightOf(layout.alphabet, levels, i, line);
    visit(step, weights);
  }
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_READER_CUH_
