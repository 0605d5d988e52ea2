#include "core/dispatch.h"
#include "ops/cache_write.h"

namespace infini::ops {
namespace {

constexpr CacheLayout kKeyLayout{"[blocks, H, D / x, P, x]", 5, 3, 1};
constexpr CacheLayout kValueLayout{"[blocks, H, D, P]", 4, 3, 1};

Tensor CheckScale(NamedTensor scale) {
  RequireDtype(scale, DataType::kFloat32);
  RequireOneElement(scale);
  return scale.tensor;
}

}  // namespace

CacheWriteProblem Check(const Arguments<ReshapeAndCache>& args) {
  CacheWriteProblem problem =
      CheckCacheWrite({{"key", args.key}, {"key_cache", args.key_cache}, kKeyLayout},
                      {{"value", args.value}, {"value_cache", args.value_cache}, kValueLayout},
                      args.slot_mapping, ParseCacheDtype(args.kv_cache_dtype));
  problem.key.scale = CheckScale({"k_scale", args.k_scale});
  problem.value.scale = CheckScale({"v_scale", args.v_scale});
  return problem;
}

template struct detail::Dispatcher<ReshapeAndCache>;

}  // namespace infini::ops
