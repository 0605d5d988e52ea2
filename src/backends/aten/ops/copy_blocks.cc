#include "ops/copy_blocks.h"

#include <cstdint>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// For each row of `matches`, its last column that is true, or else the row's own number.
at::Tensor LastMatchOrSelf(const at::Tensor& matches) {
  const at::Tensor rows = CountTo(matches.size(0), matches);
  const at::Tensor last = matches.mul(rows.add(1)).amax(1).sub_(1);
  return last.where(last.ge(0), rows);
}

/// The block whose old contents each of `to` holds after all the copies, made in order. With those,
/// the copies can be made at once.
at::Tensor OriginsOf(const at::Tensor& from, const at::Tensor& to) {
  const at::Tensor rows = CountTo(from.size(0), from);
  at::Tensor fed_by =
      LastMatchOrSelf(from.unsqueeze(1).eq(to).logical_and_(rows.unsqueeze(1).gt(rows)));
  // Each step doubles how far back along a chain of copies it points.
  for (std::int64_t reach = 1; reach < from.size(0); reach *= 2) {
    fed_by = fed_by.index_select(0, fed_by);
  }
  return from.index_select(0, fed_by).index_select(0, LastMatchOrSelf(to.unsqueeze(1).eq(to)));
}

}  // namespace

template <>
void Run(const CopyBlocksProblem& problem, const Launch& launch) {
  // Each row is compared with all those of its step.
  constexpr std::int64_t kRowsInStep = 1024;
  RunOn(problem.mapping.device(), launch, [&] {
    const at::Tensor mapping = ReadIntegers(problem.mapping);
    const at::Tensor is_bad = mapping.lt(0)
                                  .logical_or_(mapping.ge(Extent(problem.caches.front(), 0)))
                                  .any(1, /*keepdim=*/true);
    FlagAny(Fault::kBlock, is_bad);
    for (const at::Tensor& step : mapping.masked_fill_(is_bad, -1).split(kRowsInStep)) {
      const at::Tensor to = step.select(1, 1);
      const at::Tensor origins = OriginsOf(step.select(1, 0), to);
      for (const Tensor& cache : problem.caches) {
        Update(cache, [&](at::Tensor& blocks) { Put(blocks, {to}, Take(blocks, {origins})); });
      }
    }
  });
}

}  // namespace infini::ops::aten
