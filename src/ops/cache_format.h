#ifndef INFINI_OPS_OPS_CACHE_FORMAT_H_
#define INFINI_OPS_OPS_CACHE_FORMAT_H_

// How a cache of keys or values holds them, for the operators that write it and those that read it.

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/checks.h"
#include "ops/float8_math.h"

namespace infini::ops {

/// Nothing for "auto".
std::optional<Float8> ParseCacheDtype(std::string_view kv_cache_dtype);

/// float32, with one element for all heads or one for each.
Tensor CheckScalesOfHeads(NamedTensor scales, Tensor::Size heads);

/// From such a tensor in the host's memory.
float ScaleOfHead(const Tensor& scales, std::int64_t head);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CACHE_FORMAT_H_
