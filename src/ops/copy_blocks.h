#ifndef INFINI_OPS_OPS_COPY_BLOCKS_H_
#define INFINI_OPS_OPS_COPY_BLOCKS_H_

#include <vector>

#include "infini/ops/operators/copy_blocks.h"
#include "ops/host_values.h"

namespace infini::ops {

/// For each row of `mapping` in order, `cache[row[1]] = cache[row[0]]` in every cache.
struct CopyBlocksProblem {
  /// Each `[blocks, ...]`, of any dtype.
  std::vector<Tensor> caches;
  /// `[N, 2]`, of one of `IndexTypes`.
  Tensor mapping;

  bool empty() const { return caches.empty() || mapping.numel() == 0; }
  Device flagged_device() const { return mapping.device(); }
};

CopyBlocksProblem Check(const Arguments<CopyBlocks>& args);
HostIndices IndicesOf(const CopyBlocksProblem& problem);
void CheckValues(const CopyBlocksProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_COPY_BLOCKS_H_
