#ifndef INFINI_OPS_BACKENDS_QUANTISED_LAYOUT_H_
#define INFINI_OPS_BACKENDS_QUANTISED_LAYOUT_H_

// Many file formats, few layouts. Packing rearranges a format, without loss, into *codes* of some
// width and *headers* that hold their scales. Kernels are written for layouts, and know no format.

#include <cstdint>

namespace infini::ops {

/// Along K, a *block* is what kernels decode at once, and what shares a scale in int8 activations.
inline constexpr int kBlockSize = 32;
/// In a *step*, each 32-bit lane holds the codes of 4 neighbours along K, as dot instructions want.
inline constexpr int kStepSize = 4;
inline constexpr int kBlockSteps = kBlockSize / kStepSize;
/// What shares the upper of two levels of scales.
inline constexpr int kSuperblockSize = 256;
/// A *panel* is this many vectors of columns, one column to a lane.
inline constexpr int kPanelVectors = 2;

/// What a code stands for.
enum class Alphabet : std::uint8_t { kIntegers, kNonLinear, kFloat4, kFloat8 };

/// What a header holds, each item for all the columns of a panel.
enum class Scaling : std::uint8_t {
  kHalf,        // For a block: a float16 scale, and perhaps such an offset.
  kPowerOfTwo,  // For a block: an exponent byte.
  kTwoLevel,    // For a superblock: the same as kHalf, then each group's small factors of them.
  kAsGiven,  // For any number of blocks: a scale and perhaps a zero point, in the caller's dtypes.
};

/// A weight is `scale * (level - zero) + offset`, where its level is the code or a table's entry.
struct QuantisedLayout {
  int bits;
  int zero;
  Scaling scaling;
  bool has_offsets = false;
  /// Within a block, how many elements share a scale.
  int group = kBlockSize;
  /// The width of kTwoLevel's factors. Without offsets they are signed, and stored with a bias.
  int factor_bits = 0;
  Alphabet alphabet = Alphabet::kIntegers;

  constexpr int block_groups() const { return kBlockSize / group; }
  constexpr int header_groups() const {
    return (scaling == Scaling::kTwoLevel ? kSuperblockSize : kBlockSize) / group;
  }
  constexpr int halves() const { return has_offsets ? 2 : 1; }
  constexpr int factor_words() const {
    return (halves() * header_groups() * factor_bits + 31) / 32;
  }
  constexpr int largest_level() const {
    if (alphabet == Alphabet::kIntegers) return (1 << bits) - 1;
    return 2 * zero - (alphabet == Alphabet::kNonLinear ? 1 : 0);
  }

  /// A code is cut into *planes* of 8, 4, 2 and 1 bits, the widest lowest. For a block, a plane of
  /// `width` bits takes that many words; this counts the bits, and so the words, before it.
  constexpr int before_plane(int width) const { return bits & -(2 * width); }
  /// Each vector of a block's codes lies in a stream of its own, or two in one if they are many:
  /// one stream alone doesn't keep a core's prefetchers busy, and they follow only so many.
  constexpr int stream_vectors() const { return bits <= 6 ? 1 : kPanelVectors; }
  constexpr int streams() const { return bits * kPanelVectors / stream_vectors(); }
};

/// The levels of the two alphabets that are tables, with `zero` added. FP4's are doubled.
inline constexpr std::uint8_t kNonLinearLevels[16] = {1,   24,  45,  63,  79,  93,  106, 118,
                                                      129, 141, 153, 166, 181, 197, 217, 241};
inline constexpr std::uint8_t kFloat4Levels[16] = {12, 13, 14, 15, 16, 18, 20, 24,
                                                   12, 11, 10, 9,  8,  6,  4,  0};

/// The first table's lower and upper four bits.
inline constexpr auto kNonLinearNibbles = [] {
  struct {
    std::uint8_t levels[2][16];
  } nibbles{};
  for (int code = 0; code < 16; ++code) {
    nibbles.levels[0][code] = kNonLinearLevels[code] % 16;
    nibbles.levels[1][code] = kNonLinearLevels[code] / 16;
  }
  return nibbles;
}();

}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_QUANTISED_LAYOUT_H_
