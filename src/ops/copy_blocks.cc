#include "ops/copy_blocks.h"

#include "core/dispatch.h"

namespace infini::ops {

CopyBlocksProblem Check(const Arguments<CopyBlocks>& args) {
  const NamedTensor mapping{"block_mapping", args.block_mapping};
  RequireIndices(mapping);
  RequireRank(mapping, 2);
  RequireShape(mapping, {mapping.tensor.size(0), 2});

  CopyBlocksProblem problem{{}, mapping.tensor};
  const auto add = [&caches = problem.caches](const char* name, const Tensor& cache) {
    RequireRankAtLeast({name, cache}, 1);
    caches.push_back(cache);
    if (cache.size(0) != caches.front().size(0)) {
      RefuseValue(name, " has a cache of ", cache.size(0), " blocks; expected ",
                  caches.front().size(0), ", as the first cache has");
    }
  };
  for (const Tensor& cache : args.key_caches) add("key_caches", cache);
  for (const Tensor& cache : args.value_caches) add("value_caches", cache);
  return problem;
}

HostIndices IndicesOf(const CopyBlocksProblem& problem) {
  return {"block_mapping", problem.mapping, Extent(problem.caches.front(), 0),
          "blocks of the caches"};
}

void CheckValues(const CopyBlocksProblem& problem) { IndicesOf(problem).CheckAll(); }

template struct detail::Dispatcher<CopyBlocks>;

}  // namespace infini::ops
