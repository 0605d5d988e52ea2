#ifndef INFINI_OPS_OPERATORS_RESHAPE_AND_CACHE_FLASH_H_
#define INFINI_OPS_OPERATORS_RESHAPE_AND_CACHE_FLASH_H_

#include <string>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ReshapeAndCacheFlash;

template <>
struct Arguments<ReshapeAndCacheFlash> {
  Tensor key;
  Tensor value;
  Tensor slot_mapping;
  Tensor k_scale;
  Tensor v_scale;
  std::string kv_cache_dtype;
  Tensor key_cache;
  Tensor value_cache;

  static constexpr const char* kName = "reshape_and_cache_flash";
  static constexpr const char* kDoc = R"(Writes keys and values to the slots of a paged cache.

key and value are [T, H, D], and the caches are [blocks, P, H, D]. Token t goes to block
slot_mapping[t] / P, at slot_mapping[t] % P, unless its slot is negative. With kv_cache_dtype
"auto", that is a plain copy, which may also round among float16, bfloat16 and float32. With
"fp8" or "fp8_e4m3", or "fp8_e5m2", the caches are uint8, and each element is divided by its
scale, rounded and saturated. k_scale and v_scale hold 1 or H float32 values, read only for fp8.)";

  static constexpr std::tuple kFields{
      Input("key", &Arguments::key),
      Input("value", &Arguments::value),
      Input("slot_mapping", &Arguments::slot_mapping),
      Input("k_scale", &Arguments::k_scale),
      Input("v_scale", &Arguments::v_scale),
      Attribute("kv_cache_dtype", &Arguments::kv_cache_dtype),
      InOut("key_cache", &Arguments::key_cache),
      InOut("value_cache", &Arguments::value_cache),
  };

  using Signatures =
      TypeList<Signature<&Arguments::key, &Arguments::value, &Arguments::slot_mapping,
                         &Arguments::k_scale, &Arguments::v_scale, &Arguments::kv_cache_dtype,
                         &Arguments::key_cache, &Arguments::value_cache>>;
};

class ReshapeAndCacheFlash : public Operator<ReshapeAndCacheFlash> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_RESHAPE_AND_CACHE_FLASH_H_
