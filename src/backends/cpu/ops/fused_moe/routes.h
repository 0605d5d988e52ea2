#ifndef INFINI_OPS_BACKENDS_CPU_OPS_FUSED_MOE_ROUTES_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_FUSED_MOE_ROUTES_H_

// A *route* is one slot of one token. Sorted by expert, routes become the rows of products.

#include <cstdint>
#include <vector>

#include "ops/fused_moe.h"

namespace infini::ops::cpu {

/// Some rows for one expert.
struct ExpertBatch {
  std::int64_t expert;
  std::int64_t first_row;
  std::int64_t rows;
};

struct Routes {
  /// For tokens `first` to `first + count`. Refuses an id that is out of range.
  Routes(const FusedMoeProblem& problem, std::int64_t first, std::int64_t count);

  /// Whether that many threads do better with a batch each than by sharing every product.
  bool AreEnoughFor(int threads) const;

  /// For each route in the order of `topk_ids`, its row, or -1.
  std::vector<std::int64_t> row_of_route;
  std::vector<std::int64_t> token_of_row;
  std::vector<ExpertBatch> batches;
  std::int64_t most_rows = 0;
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_FUSED_MOE_ROUTES_H_
