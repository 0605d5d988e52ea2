#ifndef INFINI_OPS_OPS_SAMPLING_MATH_H_
#define INFINI_OPS_OPS_SAMPLING_MATH_H_

// The random numbers of sampling, for the CPU and for devices.

#include <cstdint>

#include "core/kernel_inline.h"

namespace infini::ops {

/// The first two words, the second as the upper half, of Philox4x32-10 (Salmon et al., 2011). The
/// key and the counter go in low word first, and the counter's last two words are 0.
INFINI_OPS_KERNEL_INLINE std::uint64_t Philox(std::uint64_t key, std::uint64_t counter) {
  using Word = std::uint32_t;
  Word keys[2] = {static_cast<Word>(key), static_cast<Word>(key >> 32U)};
  Word words[4] = {static_cast<Word>(counter), static_cast<Word>(counter >> 32U), 0, 0};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xd2511f53} * words[0];
    const std::uint64_t second = std::uint64_t{0xcd9e8d57} * words[2];
    words[0] = static_cast<Word>(second >> 32U) ^ words[1] ^ keys[0];
    words[1] = static_cast<Word>(second);
    words[2] = static_cast<Word>(first >> 32U) ^ words[3] ^ keys[1];
    words[3] = static_cast<Word>(first);
    keys[0] += 0x9e3779b9;
    keys[1] += 0xbb67ae85;
  }
  return std::uint64_t{words[1]} << 32U | words[0];
}

/// Draw number `draw` of a seed, in [0, 1). A device without doubles can take `Philox` as a
/// fraction of 2^64.
INFINI_OPS_KERNEL_INLINE double UniformDraw(std::uint64_t seed, std::uint64_t draw) {
  return static_cast<double>(Philox(seed, draw) >> 11U) * 0x1p-53;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_MATH_H_
