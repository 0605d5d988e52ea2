#ifndef INFINI_OPS_OPS_GGUF_FORMATS_H_
#define INFINI_OPS_OPS_GGUF_FORMATS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace infini::ops {

// clang-format off
enum class GgufType : std::uint8_t {
  kQ4_0, kQ4_1, kQ5_0, kQ5_1, kQ8_0, kQ2_K, kQ3_K, kQ4_K, kQ5_K, kQ6_K, kIQ4_NL, kIQ4_XS, kMXFP4
};
// clang-format on

/// A row is a sequence of blocks, each of so many elements in so many bytes.
struct GgufFormat {
  std::string_view name;
  int elements;
  int bytes;
  bool has_quantiser = false;
};

/// In the order of the enumerators.
inline constexpr std::array<GgufFormat, 13> kGgufFormats = {{
    {"q4_0", 32, 18, true},
    {"q4_1", 32, 20},
    {"q5_0", 32, 22},
    {"q5_1", 32, 24},
    {"q8_0", 32, 34, true},
    {"q2_k", 256, 84},
    {"q3_k", 256, 110},
    {"q4_k", 256, 144, true},
    {"q5_k", 256, 176},
    {"q6_k", 256, 210, true},
    {"iq4_nl", 32, 18},
    {"iq4_xs", 256, 136},
    {"mxfp4", 32, 17},
}};

constexpr const GgufFormat& FormatOf(GgufType type) {
  return kGgufFormats[static_cast<std::size_t>(type)];
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_GGUF_FORMATS_H_
