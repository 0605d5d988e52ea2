// Rounds floats to a format. Each group tries a few scales, fits the best by least squares, and has
// its codes chosen last, for the scale as it is stored.

#include <bit>
#include <cstdint>

#include "backends/quantised/repack.h"
#include "backends/quantised/writer.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "core/half_bits.h"

namespace infini::ops {
namespace {

using SignedQuad [[gnu::vector_size(16)]] = std::int32_t;

FloatQuad Smaller(FloatQuad a, FloatQuad b) { return a < b ? a : b; }
FloatQuad Larger(FloatQuad a, FloatQuad b) { return a > b ? a : b; }
/// The one that is further from zero.
FloatQuad Outer(FloatQuad a, FloatQuad b) { return Larger(a, -a) > Larger(b, -b) ? a : b; }
/// 0 where `b` is.
FloatQuad Ratio(FloatQuad a, FloatQuad b) { return b == 0 ? FloatQuad{} : a / b; }
FloatQuad Inverse(FloatQuad x) { return Ratio(FloatQuad{} + 1, x); }

FloatQuad NearestIn(FloatQuad x, int lowest, int highest) {
  constexpr float kRounder = 0x1.8p23F;
  const FloatQuad within = Smaller(Larger(x, FloatQuad{} + static_cast<float>(lowest)),
                                   FloatQuad{} + static_cast<float>(highest));
  return within + kRounder - kRounder;
}

Quad Plus(FloatQuad whole, int bias) {
  return std::bit_cast<Quad>(__builtin_convertvector(whole, SignedQuad) + bias);
}

/// A weight is `scale * level + offset`.
struct Line {
  FloatQuad scale;
  FloatQuad offset;
};

/// The group of values that starts at `x`.
template <QuantisedLayout kLayout>
struct ValueGroup {
  static constexpr int kLowest = -kLayout.zero;
  static constexpr int kHighest = kLayout.largest_level() - kLayout.zero;

  const FloatQuad* x;

  FloatQuad LevelOf(int i, FloatQuad inverse, FloatQuad offset) const {
    return NearestIn((kLayout.has_offsets ? x[i] - offset : x[i]) * inverse, kLowest, kHighest);
  }

  /// The best line through the levels that `guess` gives, and the part of the squares it explains.
  Line Fit(const Line& guess, FloatQuad& explained) const {
    const FloatQuad inverse = Inverse(guess.scale);
    FloatQuad sum_l{}, sum_ll{}, sum_x{}, sum_lx{};
    for (int i = 0; i < kLayout.group; ++i) {
      const FloatQuad level = LevelOf(i, inverse, guess.offset);
      sum_l += level;
      sum_ll += level * level;
      sum_x += x[i];
      sum_lx += level * x[i];
    }
    Line line{Ratio(sum_lx, sum_ll), FloatQuad{}};
    if constexpr (kLayout.has_offsets) {
      constexpr float kCount = kLayout.group;
      const FloatQuad scale =
          Ratio(kCount * sum_lx - sum_l * sum_x, kCount * sum_ll - sum_l * sum_l);
      const FloatQuad offset = (sum_x - scale * sum_l) / kCount;
      // The format has no offsets above zero.
      line = {offset < 0 ? scale : line.scale, Smaller(offset, FloatQuad{})};
    }
    explained = line.scale * sum_lx + line.offset * sum_x;
    return line;
  }

  Line BestLine() const {
    FloatQuad low{}, high = x[0];
    for (int i = 0; i < kLayout.group; ++i) {
      low = Smaller(low, x[i]);
      high = Larger(high, x[i]);
    }
    // The range over that many levels and a little. Without offsets, the negative side is longer.
    const auto guess = [&](float more) -> Line {
      if (kLayout.has_offsets) return {(high - low) / (kHighest + more), low};
      return {Outer(low, high) / (kLowest - more), FloatQuad{}};
    };
    // With 8 bits, a search gains too little.
    if (kLayout.bits == 8) return {Larger(high, -low) / static_cast<float>(kHighest), FloatQuad{}};

    constexpr int kTries = kLayout.scaling == Scaling::kTwoLevel ? 9 : 3;
    FloatQuad most;
    Line best = Fit(guess(0), most);
    for (int attempt = -kTries / 2; attempt <= kTries / 2; ++attempt) {
      if (attempt == 0) continue;
      FloatQuad explained;
      const Line line = Fit(guess(2.0F * static_cast<float>(attempt) / kTries), explained);
      const auto is_better = explained > most;
      best = {is_better ? line.scale : best.scale, is_better ? line.offset : best.offset};
      most = is_better ? explained : most;
    }
    return best;
  }
};

/// Writes a scale as float16, and returns it as that has it.
FloatQuad WriteHalf(const ColumnWriter& to, std::int64_t header, std::int64_t before,
                    FloatQuad value) {
  const Quad bits = RoundToFloat16<Quad>(value);
  for (int lane = 0; lane < kQuadColumns; ++lane) {
    if ((bits[lane] & 0x7fffU) >= 0x7c00U) {
      RefuseValue("b holds a value that is too large for a format with float16 scales");
    }
  }
  to.WriteItem<std::uint16_t>(header, before, bits);
  return WidenFloat16<FloatQuad>(bits);
}

/// Writes the header that comes closest to the lines, and sets them to what it holds.
template <QuantisedLayout kLayout>
void WriteHeader(const ColumnWriter& to, std::int64_t header,
                 Line (&lines)[kLayout.header_groups()]) {
  if constexpr (kLayout.scaling == Scaling::kHalf) {
    lines[0].scale = WriteHalf(to, header, 0, lines[0].scale);
  } else {
    constexpr int kGroups = kLayout.header_groups();
    constexpr int kBias = kLayout.has_offsets ? 0 : 1 << (kLayout.factor_bits - 1);
    constexpr int kLargest = (1 << kLayout.factor_bits) - 1 - kBias;
    Quad factors[2 * kGroups];
    const auto share_scale = [&](std::int64_t item, FloatQuad Line::* part, float sign) {
      FloatQuad outermost{};
      for (const Line& line : lines) outermost = Outer(outermost, sign * (line.*part));
      constexpr float kOutermostFactor = kBias ? -kBias : kLargest;
      const FloatQuad unit = sign * WriteHalf(to, header, 2 * item, outermost / kOutermostFactor);
      for (int group = 0; group < kGroups; ++group) {
        const FloatQuad factor = NearestIn(Ratio(lines[group].*part, unit), -kBias, kLargest);
        factors[item * kGroups + group] = Plus(factor, kBias);
        lines[group].*part = factor * unit;
      }
    };
    share_scale(0, &Line::scale, 1);
    if (kLayout.has_offsets) share_scale(1, &Line::offset, -1);
    to.WriteFactors<kLayout>(header, [&](int i) { return factors[i]; });
  }
}

void ReadValues(const Tensor& weight, const SourceRows& rows, std::int64_t front, int count,
                FloatQuad* to) {
  VisitType(AllFloatTypes{}, weight.dtype(), [&]<class T>(T) {
    for (int i = 0; i < count; ++i) to[i] = rows.FloatsAt<T>(front + i);
  });
  FloatQuad zeros{};
  // With finite squares, no range or sum of the search overflows.
  for (int i = 0; i < count; ++i) zeros += 0 * (to[i] * to[i]);
  if (zeros[0] + zeros[1] + zeros[2] + zeros[3] != 0) {
    RefuseValue("b holds NaN or infinity, or a value too large to be quantised");
  }
}

template <QuantisedLayout kLayout>
QuantisedMatrix QuantiseTo(const Tensor& weight, std::int64_t lanes) {
  constexpr int kGroups = kLayout.header_groups();
  constexpr int kSize = kGroups * kLayout.group;
  QuantisedMatrix matrix(kLayout, lanes, Extent(weight, 0), Extent(weight, 1));
  WriteColumns(matrix, [&](const ColumnWriter& to, std::int64_t first) {
    const SourceRows rows(weight, first);
    for (std::int64_t header = 0; header < matrix.k / kSize; ++header) {
      FloatQuad x[kSize];
      ReadValues(weight, rows, header * kSize, kSize, x);
      Line lines[kGroups];
      for (int g = 0; g < kGroups; ++g)
        lines[g] = ValueGroup<kLayout>{x + g * kLayout.group}.BestLine();
      WriteHeader<kLayout>(to, header, lines);

      Quad steps[kSize / kStepSize] = {};
      for (int g = 0; g < kGroups; ++g) {
        const FloatQuad inverse = Inverse(lines[g].scale);
        for (int i = g * kLayout.group; i < (g + 1) * kLayout.group; ++i) {
          const FloatQuad level = ValueGroup<kLayout>{x}.LevelOf(i, inverse, lines[g].offset);
          steps[i / kStepSize] |= Plus(level, kLayout.zero) << (8 * (i % kStepSize));
        }
      }
      for (int block = 0; block < kSize / kBlockSize; ++block) {
        to.WriteCodes<kLayout>(header * (kSize / kBlockSize) + block,
                               [&](int i) { return steps[block * kBlockSteps + i / kStepSize]; });
      }
    }
  });
  return matrix;
}

}  // namespace

QuantisedMatrix Repack(const SourceToQuantise& source, std::int64_t lanes) {
  switch (source.type) {
    case GgufType::kQ4_0:
      return QuantiseTo<layouts::Symmetric(4)>(source.weight, lanes);
    case GgufType::kQ4_K:
      return QuantiseTo<layouts::TwoLevelWithOffsets(4, 32, 6)>(source.weight, lanes);
    case GgufType::kQ6_K:
      return QuantiseTo<layouts::TwoLevelSymmetric(6, 8)>(source.weight, lanes);
    default:
      return QuantiseTo<layouts::Symmetric(8)>(source.weight, lanes);
  }
}

}  // namespace infini::ops
