#include "core/dispatch.h"
#include "ops/cache_write.h"

namespace infini::ops {

CacheWriteProblem Check(const Arguments<ReshapeAndCacheFlash>& args) {
  constexpr CacheLayout kLayout{"[blocks, P, H, D]", 4, 1, 2};
  CacheWriteProblem problem =
      CheckCacheWrite({{"key", args.key}, {"key_cache", args.key_cache}, kLayout},
                      {{"value", args.value}, {"value_cache", args.value_cache}, kLayout},
                      args.slot_mapping, ParseCacheDtype(args.kv_cache_dtype));
  problem.key.scale = CheckScalesOfHeads({"k_scale", args.k_scale}, args.key.size(1));
  problem.value.scale = CheckScalesOfHeads({"v_scale", args.v_scale}, args.value.size(1));
  return problem;
}

template struct detail::Dispatcher<ReshapeAndCacheFlash>;

}  // namespace infini::ops
