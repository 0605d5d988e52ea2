#include "ops/cache_format.h"

#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops {

std::optional<Float8> ParseCacheDtype(std::string_view kv_cache_dtype) {
  if (kv_cache_dtype == "auto") return std::nullopt;
  if (kv_cache_dtype == "fp8" || kv_cache_dtype == "fp8_e4m3") return Float8::kE4M3;
  if (kv_cache_dtype == "fp8_e5m2") return Float8::kE5M2;
  RefuseValue("kv_cache_dtype is '", kv_cache_dtype,
              "'; expected 'auto', 'fp8', 'fp8_e4m3' or 'fp8_e5m2'");
}

Tensor CheckScalesOfHeads(NamedTensor scales, Tensor::Size heads) {
  RequireDtype(scales, DataType::kFloat32);
  if (scales.tensor.numel() != 1 && scales.tensor.numel() != heads) {
    RefuseValue(scales.name, " is ", scales.tensor.shape(),
                "; expected one element, or one for each of ", heads, " heads");
  }
  return scales.tensor;
}

float ScaleOfHead(const Tensor& scales, std::int64_t head) {
  return scales.data_as<float>()[scales.numel() == 1 ? 0 : OffsetOf(scales, head, scales.ndim())];
}

}  // namespace infini::ops
