// GGUF's formats. Each says which layout holds it, where its float16 scales are, how to read four
// codes from element `i` on and, if it has two levels of scales, how to read factor `j`.

#include <cstdint>
#include <utility>

#include "backends/quantised/repack.h"
#include "backends/quantised/writer.h"

namespace infini::ops {
namespace {

/// One of the file's blocks, from each of four rows.
struct FileBlock {
  const SourceRows& rows;
  std::int64_t start;

  /// All packed arrays follow one rule: runs of `kRun` elements take the lowest `kWidth` bits of as
  /// many bytes, then their next bits, and so on. This is element `i` of the array at `offset`.
  template <int kWidth, int kRun, class T = std::uint8_t>
  [[gnu::always_inline]] Quad One(int offset, int i) const {
    constexpr int kPerByte = 8 / kWidth;
    const int at = offset + kRun * (i / (kRun * kPerByte)) + i % kRun;
    const Quad bytes = rows.Bytes<T>(start + at);
    return bytes >> (kWidth * (i / kRun % kPerByte)) & ((1U << kWidth) - 1) * 0x01010101U;
  }

  /// Elements `i` to `i + 3`, a byte each.
  template <int kWidth, int kRun>
  [[gnu::always_inline]] Quad Four(int offset, int i) const {
    if constexpr (kRun == 1) {
      const Quad bits = One<4, 1>(offset, i / 4);
      return (bits | bits << 7 | bits << 14 | bits << 21) & 0x01010101U;
    } else {
      return One<kWidth, kRun, std::uint32_t>(offset, i);
    }
  }
};

template <GgufType kType>
struct Format;

template <>
struct Format<GgufType::kQ4_0> {
  static constexpr auto kLayout = layouts::Symmetric(4);
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 16>(2, i); }
};

template <>
struct Format<GgufType::kQ4_1> {
  static constexpr auto kLayout = layouts::WithOffsets(4);
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 16>(4, i); }
};

template <>
struct Format<GgufType::kQ5_0> {
  static constexpr auto kLayout = layouts::Symmetric(5);
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 16>(6, i) | b.Four<1, 1>(2, i) << 4; }
};

template <>
struct Format<GgufType::kQ5_1> {
  static constexpr auto kLayout = layouts::WithOffsets(5);
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 16>(8, i) | b.Four<1, 1>(4, i) << 4; }
};

template <>
struct Format<GgufType::kQ8_0> {
  static constexpr auto kLayout = layouts::Symmetric(8);
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<8, 32>(2, i) ^ 0x80808080U; }
};

template <>
struct Format<GgufType::kQ2_K> {
  static constexpr auto kLayout = layouts::TwoLevelWithOffsets(2, 16, 4);
  static constexpr int kScalesAt = 80;
  static Quad Codes(FileBlock b, int i) { return b.Four<2, 32>(16, i); }
  static Quad Factor(FileBlock b, int j) { return b.One<4, 16>(0, j); }
};

template <>
struct Format<GgufType::kQ3_K> {
  static constexpr auto kLayout = layouts::TwoLevelSymmetric(3, 6);
  static constexpr int kScalesAt = 108;
  static Quad Codes(FileBlock b, int i) { return b.Four<2, 32>(32, i) | b.Four<1, 32>(0, i) << 2; }
  static Quad Factor(FileBlock b, int j) { return b.One<4, 8>(96, j) | b.One<2, 4>(104, j) << 4; }
};

template <>
struct Format<GgufType::kQ4_K> {
  static constexpr auto kLayout = layouts::TwoLevelWithOffsets(4, 32, 6);
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 32>(16, i); }

  /// The first four of each kind have a byte each, and the others lend them their upper bits.
  static Quad Factor(FileBlock b, int j) {
    const Quad own = b.One<8, 1>(4, j / 8 * 4 + j % 4);
    return j % 8 < 4 ? own & 63 : b.One<4, 4>(12, j / 8 * 4 + j % 4) | own >> 6 << 4;
  }
};

template <>
struct Format<GgufType::kQ5_K> {
  static constexpr auto kLayout = layouts::TwoLevelWithOffsets(5, 32, 6);
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 32>(48, i) | b.Four<1, 32>(16, i) << 4; }
  static Quad Factor(FileBlock b, int j) { return Format<GgufType::kQ4_K>::Factor(b, j); }
};

template <>
struct Format<GgufType::kQ6_K> {
  static constexpr auto kLayout = layouts::TwoLevelSymmetric(6, 8);
  static constexpr int kScalesAt = 208;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 64>(0, i) | b.Four<2, 32>(128, i) << 4; }
  static Quad Factor(FileBlock b, int j) { return b.One<8, 1>(192, j) ^ 0x80U; }
};

template <>
struct Format<GgufType::kIQ4_NL> {
  static constexpr auto kLayout = layouts::kTable;
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 16>(2, i); }
};

template <>
struct Format<GgufType::kIQ4_XS> {
  static constexpr auto kLayout = layouts::kTwoLevelTable;
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 16>(8, i); }
  static Quad Factor(FileBlock b, int j) { return b.One<4, 1>(4, j) | b.One<2, 1>(2, j) << 4; }
};

template <>
struct Format<GgufType::kMXFP4> {
  static constexpr auto kLayout = layouts::kMicroscaled;
  static constexpr int kScalesAt = 0;
  static Quad Codes(FileBlock b, int i) { return b.Four<4, 16>(1, i); }
};

/// A block of the file becomes one header, with its blocks of codes.
template <GgufType kType>
[[gnu::flatten]] void RepackBlock(FileBlock from, const ColumnWriter& to, std::int64_t header) {
  using F = Format<kType>;
  constexpr QuantisedLayout kLayout = F::kLayout;
  const std::int64_t scales = from.start + F::kScalesAt;
  if constexpr (kLayout.scaling == Scaling::kPowerOfTwo) {
    to.WriteItem<std::uint8_t>(header, 0, from.rows.Bytes<std::uint8_t>(scales));
  } else {
    for (std::int64_t at = 0; at < std::int64_t{2} * kLayout.halves(); at += 2) {
      to.WriteItem<std::uint16_t>(header, at, from.rows.Bytes<std::uint16_t>(scales + at));
    }
  }
  if constexpr (kLayout.scaling == Scaling::kTwoLevel) {
    to.WriteFactors<kLayout>(header, [&](int j) { return F::Factor(from, j); });
  }
  constexpr int kBlocks = FormatOf(kType).elements / kBlockSize;
  for (unsigned block = 0; block < kBlocks; ++block) {
    to.WriteCodes<kLayout>(header * kBlocks + block, [&](int i) {
      return F::Codes(from, static_cast<int>(block * kBlockSize) + i);
    });
  }
}

template <GgufType kType>
QuantisedMatrix RepackAs(const Tensor& bytes, std::int64_t lanes) {
  constexpr GgufFormat kFormat = FormatOf(kType);
  const std::int64_t headers = Extent(bytes, 1) / kFormat.bytes;
  QuantisedMatrix matrix(Format<kType>::kLayout, lanes, Extent(bytes, 0),
                         headers * kFormat.elements);
  WriteColumns(matrix, [&](const ColumnWriter to, std::int64_t first) {
    const SourceRows rows(bytes, first);
    for (std::int64_t header = 0; header < headers; ++header) {
      RepackBlock<kType>({rows, header * kFormat.bytes}, to, header);
    }
  });
  return matrix;
}

}  // namespace

QuantisedMatrix Repack(const GgufSource& source, std::int64_t lanes) {
  static constexpr auto kRepackers = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{RepackAs<static_cast<GgufType>(kIndex)>...};
  }(std::make_index_sequence<kGgufFormats.size()>{});
  return kRepackers.at(static_cast<std::size_t>(source.type))(source.bytes, lanes);
}

}  // namespace infini::ops
