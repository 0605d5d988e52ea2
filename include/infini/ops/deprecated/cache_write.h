#ifndef INFINI_OPS_DEPRECATED_CACHE_WRITE_H_
#define INFINI_OPS_DEPRECATED_CACHE_WRITE_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API PagedCachingInfinilm;

template <>
struct Arguments<PagedCachingInfinilm> {
  Tensor k;
  Tensor v;
  Tensor slot_mapping;
  Tensor k_cache;
  Tensor v_cache;

  static constexpr const char* kName = "paged_caching_infinilm";
  static constexpr const char* kDoc =
      R"(Writes keys and values to the slots of a paged cache. Deprecated.

k and v are [T, H, D], and the caches are [blocks, H, P, D]. It does what
reshape_and_cache_flash does to such caches with their middle dimensions swapped.)";

  static constexpr std::tuple kFields{
      Input("k", &Arguments::k),
      Input("v", &Arguments::v),
      Input("slot_mapping", &Arguments::slot_mapping),
      InOut("k_cache", &Arguments::k_cache),
      InOut("v_cache", &Arguments::v_cache),
  };

  using Signatures = TypeList<Signature<&Arguments::k, &Arguments::v, &Arguments::slot_mapping,
                                        &Arguments::k_cache, &Arguments::v_cache>>;
};

class PagedCachingInfinilm : public Operator<PagedCachingInfinilm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_CACHE_WRITE_H_
