#ifndef INFINI_OPS_OPERATORS_RESHAPE_AND_CACHE_H_
#define INFINI_OPS_OPERATORS_RESHAPE_AND_CACHE_H_

#include <string>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ReshapeAndCache;

template <>
struct Arguments<ReshapeAndCache> {
  Tensor key;
  Tensor value;
  Tensor key_cache;
  Tensor value_cache;
  Tensor slot_mapping;
  Tensor k_scale;
  Tensor v_scale;
  std::string kv_cache_dtype;

  static constexpr const char* kName = "reshape_and_cache";
  static constexpr const char* kDoc = R"(Writes keys and values to the slots of a paged cache.

key and value are [T, H, D]; key_cache is [blocks, H, D / x, P, x] and value_cache is
[blocks, H, D, P]. Token t goes to block slot_mapping[t] / P, at slot_mapping[t] % P, unless its
slot is negative. kv_cache_dtype is "auto" for a plain copy. With "fp8" or "fp8_e4m3", or
"fp8_e5m2", the caches are uint8, and each element is divided by its scale, rounded and saturated.
k_scale and v_scale hold one float32 each.)";

  static constexpr std::tuple kFields{
      Input("key", &Arguments::key),
      Input("value", &Arguments::value),
      InOut("key_cache", &Arguments::key_cache),
      InOut("value_cache", &Arguments::value_cache),
      Input("slot_mapping", &Arguments::slot_mapping),
      Input("k_scale", &Arguments::k_scale),
      Input("v_scale", &Arguments::v_scale),
      Attribute("kv_cache_dtype", &Arguments::kv_cache_dtype),
  };

  using Signatures =
      TypeList<Signature<&Arguments::key, &Arguments::value, &Arguments::key_cache,
                         &Arguments::value_cache, &Arguments::slot_mapping, &Arguments::k_scale,
                         &Arguments::v_scale, &Arguments::kv_cache_dtype>>;
};

class ReshapeAndCache : public Operator<ReshapeAndCache> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_RESHAPE_AND_CACHE_H_
