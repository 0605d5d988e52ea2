#ifndef INFINI_OPS_BACKENDS_QUANTISED_WRITER_H_
#define INFINI_OPS_BACKENDS_QUANTISED_WRITER_H_

// Fills a `QuantisedMatrix` four columns at a time, one in each lane of a vector that every
// processor has. So a repacker reads as if it were written for one column, and is compiled once.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backends/quantised/host.h"
#include "backends/quantised/matrix.h"
#include "core/dtypes.h"
#include "core/half_bits.h"
#include "core/layout.h"

namespace infini::ops {

inline constexpr int kQuadColumns = 4;
using Quad [[gnu::vector_size(16)]] = std::uint32_t;
using FloatQuad [[gnu::vector_size(16)]] = float;

/// Four rows of a source that is `[N, ...]`. Past the last row, it has that row again.
class SourceRows {
 public:
  SourceRows(const Tensor& source, std::int64_t first)
      : stride_(source.stride(-1) * ElementBytes(source)) {
    for (int lane = 0; lane < kQuadColumns; ++lane) {
      const std::int64_t row = std::min(first + lane, Extent(source, -2) - 1);
      rows_[lane] =
          source.data_as<const std::byte>() + row * source.stride(0) * ElementBytes(source);
    }
  }

  /// Element `index` of each row, whose bits are a `T`.
  template <class T>
  [[gnu::always_inline]] Quad At(std::int64_t index) const {
    const auto read = [&](int lane) {
      T value;
      std::memcpy(&value, rows_[lane] + index * stride_, sizeof(T));
      return std::uint32_t{value};
    };
    return Quad{read(0), read(1), read(2), read(3)};
  }

  template <class T>
  FloatQuad FloatsAt(std::int64_t index) const {
    if constexpr (std::is_same_v<T, Float16>) {
      return WidenFloat16<FloatQuad>(At<std::uint16_t>(index));
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      return WidenBFloat16<FloatQuad>(At<std::uint16_t>(index));
    } else {
      const auto read = [&](int lane) {
        return static_cast<float>(*reinterpret_cast<const T*>(rows_[lane] + index * stride_));
      };
      return FloatQuad{read(0), read(1), read(2), read(3)};
    }
  }

  /// From rows of bytes, the little-endian `T` that starts at `index`.
  template <class T>
  [[gnu::always_inline]] Quad Bytes(std::int64_t index) const {
    return stride_ == 1 ? At<T>(index) : BytesApart(index, sizeof(T));
  }

 private:
  [[gnu::noinline]] Quad BytesApart(std::int64_t index, int count) const {
    Quad value{};
    for (int i = 0; i < count; ++i) value |= At<std::uint8_t>(index + i) << (8 * i);
    return value;
  }

  const std::byte* rows_[kQuadColumns];
  std::int64_t stride_;
};

/// Four neighbouring columns of a matrix.
class ColumnWriter {
 public:
  ColumnWriter(const QuantisedMatrix& to, std::int64_t panel, std::int64_t column)
      : to_(to),
        column_(column),
        codes_(to.CodesOf(panel, 0) + column % to.lanes * kStepSize),
        headers_(to.HeaderOf(panel, 0)),
        vector_(static_cast<int>(column / to.lanes)) {}

  /// `codes_at(i)` gives elements `i` to `i + 3` of the block, a byte each.
  template <QuantisedLayout kLayout, class CodesAt>
  [[gnu::always_inline]] void WriteCodes(std::int64_t block, const CodesAt& codes_at) const {
    Quad words[kLayout.bits] = {};
    _Pragma("GCC unroll 8") for (int step = 0; step < kBlockSteps; ++step) {
      const Quad codes = codes_at(step * kStepSize);
      _Pragma("GCC unroll 4") for (int width = 8; width > 0; width /= 2) {
        if (!(kLayout.bits & width)) continue;
        const int before = kLayout.before_plane(width);
        const Quad plane = codes >> before & ((1U << width) - 1) * 0x01010101U;
        words[before + step * width / 8] |= plane << (step * width % 8);
      }
    }
    const std::int64_t vector_bytes = to_.lanes * kStepSize;
    const std::int64_t pitch = to_.stream_pitch;
    std::byte* const place = codes_ + block * kLayout.stream_vectors() * vector_bytes +
                             OffsetOfCodes(kLayout, 0, vector_, pitch, vector_bytes);
    _Pragma("GCC unroll 8") for (int word = 0; word < kLayout.bits; ++word) {
      std::memcpy(place + OffsetOfCodes(kLayout, word, 0, pitch, vector_bytes), &words[word],
                  sizeof(Quad));
    }
  }

  /// Writes the item of a header that comes after `before` bytes for each column, as a `T`.
  template <class T>
  void WriteItem(std::int64_t header, std::int64_t before, Quad values) const {
    T narrow[kQuadColumns];
    for (int lane = 0; lane < kQuadColumns; ++lane) narrow[lane] = static_cast<T>(values[lane]);
    std::memcpy(headers_ + header * to_.header_bytes + before * to_.panel_columns() +
                    column_ * std::int64_t{sizeof(T)},
                narrow, sizeof(narrow));
  }

  /// `factor_at(i)` gives the factor of group `i`'s scale, and after all those, of their offsets.
  template <QuantisedLayout kLayout, class FactorAt>
  [[gnu::always_inline]] void WriteFactors(std::int64_t header, const FactorAt& factor_at) const {
    Quad words[kLayout.factor_words()] = {};
    constexpr int kFactors = kLayout.halves() * kLayout.header_groups();
    _Pragma("GCC unroll 32") for (int i = 0; i < kFactors; ++i) {
      const Quad factor = factor_at(i);
      const int word = i * kLayout.factor_bits / 32;
      const int bit = i * kLayout.factor_bits % 32;
      words[word] |= factor << bit;
      if (bit + kLayout.factor_bits > 32) words[word + 1] |= factor >> (32 - bit);
    }
    for (int word = 0; word < kLayout.factor_words(); ++word) {
      WriteItem<std::uint32_t>(header, 2 * kLayout.halves() + 4 * word, words[word]);
    }
  }

 private:
  const QuantisedMatrix& to_;
  std::int64_t column_;
  std::byte* codes_;
  std::byte* headers_;
  int vector_;
};

/// Calls `write(writer, first column)` for all columns, those of padding too, on threads.
template <class Write>
void WriteColumns(const QuantisedMatrix& to, const Write& write) {
  if (to.blocks == 0) return;
  SharePanels(to.panels, to.bytes, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t panel = begin; panel < end; ++panel) {
      for (std::int64_t column = 0; column < to.panel_columns(); column += kQuadColumns) {
        write(ColumnWriter(to, panel, column), panel * to.panel_columns() + column);
      }
    }
  });
}

}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_QUANTISED_WRITER_H_
