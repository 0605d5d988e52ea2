#include "core/dispatch.h"
#include "ops/cache_write.h"

namespace infini::ops {
namespace {

constexpr CacheLayout kLayout{"[blocks, P, H, D]", 4, 1, 2};

void CheckScaleOfHeads(NamedTensor scale, Tensor::Size heads) {
  RequireDtype(scale, DataType::kFloat32);
  if (scale.tensor.numel() == 1 || scale.tensor.numel() == heads) return;
  RefuseValue(scale.name, " is ", scale.tensor.shape(),
              "; expected one element, or one for each of ", heads, " heads");
}

}  // namespace

CacheWriteProblem Check(const Arguments<ReshapeAndCacheFlash>& args) {
  if (args.kv_cache_dtype != "auto")
    RefuseValue("kv_cache_dtype is '", args.kv_cache_dtype, "'; expected 'auto'");
  const CacheWriteProblem problem = CheckCacheWrite(
      {{"key", args.key}, {"key_cache", args.key_cache}, kLayout},
      {{"value", args.value}, {"value_cache", args.value_cache}, kLayout}, args.slot_mapping);
  CheckScaleOfHeads({"k_scale", args.k_scale}, args.key.size(1));
  CheckScaleOfHeads({"v_scale", args.v_scale}, args.value.size(1));
  return problem;
}

template struct detail::Dispatcher<ReshapeAndCacheFlash>;

}  // namespace infini::ops
