#include "core/dispatch.h"
#include "ops/cache_write.h"

namespace infini::ops {

CacheWriteProblem Check(const Arguments<PagedCachingInfinilm>& args) {
  constexpr CacheLayout kLayout{"[blocks, H, P, D]", 4, 2, 1};
  return CheckCacheWrite({{"k", args.k}, {"k_cache", args.k_cache}, kLayout},
                         {{"v", args.v}, {"v_cache", args.v_cache}, kLayout}, args.slot_mapping);
}

template struct detail::Dispatcher<PagedCachingInfinilm>;

}  // namespace infini::ops
