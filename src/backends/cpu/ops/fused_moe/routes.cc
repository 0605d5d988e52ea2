#include "backends/cpu/ops/fused_moe/routes.h"

#include <algorithm>
#include <utility>

#include "ops/host_values.h"
#include "ops/routing/shared.h"

namespace infini::ops::cpu {

Routes::Routes(const FusedMoeProblem& problem, std::int64_t first, std::int64_t count) {
  // Enough to hide the reading of an expert, and few enough to keep a thread's scratch small.
  constexpr std::int64_t kMostRows = 192;
  const std::int64_t experts = Extent(problem.down.stack, 0);
  const std::int64_t slots = Extent(problem.topk_ids, 1);
  // Not a count for each expert: a token's few routes should not pay for hundreds of them.
  std::vector<std::pair<std::int64_t, std::int64_t>> by_expert;
  by_expert.reserve(count * slots);
  for (std::int64_t route = 0; route < count * slots; ++route) {
    const std::int64_t expert = LookUp(problem.topk_ids, first * slots + route);
    RequireExpertOrNone("topk_ids", expert, experts);  // Another thread may have changed it.
    if (expert >= 0) by_expert.emplace_back(expert, route);
  }
  std::ranges::sort(by_expert);

  row_of_route.assign(count * slots, -1);
  token_of_row.reserve(by_expert.size());
  for (const auto& [expert, route] : by_expert) {
    const std::int64_t row = std::ssize(token_of_row);
    if (batches.empty() || batches.back().expert != expert || batches.back().rows == kMostRows) {
      batches.push_back({expert, row, 0});
    }
    most_rows = std::max(most_rows, ++batches.back().rows);
    row_of_route[route] = row;
    token_of_row.push_back(first + route / slots);
  }
}

bool Routes::AreEnoughFor(int threads) const {
  const bool are_alike = most_rows * std::ssize(batches) == std::ssize(token_of_row);
  return std::ssize(batches) >= std::int64_t{4} * threads ||
         (are_alike && batches.size() % threads == 0);
}

}  // namespace infini::ops::cpu
