#include "ops/faults.h"

#include <array>

namespace infini::ops {

std::string Describe(Faults faults) {
  static constexpr std::array<const char*, kFaultKinds> kTexts = {
      "a token out of range in the input of embedding",
      "a position out of range in rotary_embedding",
      "a slot out of range in the slot_mapping of a cache write",
      "a length, prefix sum, first key, cache row or rotary position out of range in attention",
      "a page out of range in the block table of attention",
      "a row out of range in the indices of a sampler",
      "a negative or NaN temperature in a sampler",
      "NaN in the logits of a sampler with check_nan",
      "an expert id out of range",
      "a negative route, or num_tokens_post_pad out of range, in moe_wna16_gemm",
      "a row, token or prefix sum out of range in an operator on logits",
      "a penalty, min_p or temperature out of range in an operator on logits",
      "a block out of range in the block_mapping of copy_blocks",
  };
  std::string text;
  for (std::size_t kind = 0; kind < kFaultKinds; ++kind) {
    if (faults[kind]) text.append(text.empty() ? "" : ", and ").append(kTexts[kind]);
  }
  return text;
}

}  // namespace infini::ops
