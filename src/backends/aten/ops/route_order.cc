#include "ops/route_order.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"
#include "core/layout.h"

namespace infini::ops::aten {
namespace {

/// All are int64. Routes that have no expert come last, with the number of experts as theirs.
struct SortedRoutes {
  explicit SortedRoutes(const RouteExperts& of) : ids(ReadIntegers(of.ids).flatten()) {
    const auto is_no_expert = [&](const at::Tensor& values) {
      return values.lt(0).logical_or_(values.ge(of.experts));
    };
    const at::Tensor mapped = of.map ? Take(ReadIntegers(*of.map), {ids}) : ids;
    const at::Tensor keys =
        mapped.masked_fill(is_no_expert(ids).logical_or_(is_no_expert(mapped)), of.experts);
    std::tie(experts, routes) = keys.sort(/*stable=*/true, 0, /*descending=*/false);
    has_no_expert = experts.eq(of.experts);
    counts = keys.new_zeros({of.experts + 1})
                 .scatter_add_(0, keys, keys.new_ones(keys.sizes()))
                 .narrow(0, 0, of.experts);
  }

  /// `[experts + 1]`: where each expert's routes start, if they are padded to whole blocks.
  at::Tensor Starts(std::int64_t block_size) const {
    const at::Tensor padded = counts.add(counts.neg().remainder_(block_size));
    return at::cat({counts.new_zeros({1}), padded.cumsum(0)});
  }

  /// In the order of the routes.
  at::Tensor ids;
  /// These three are sorted.
  at::Tensor experts;
  at::Tensor routes;
  at::Tensor has_no_expert;
  at::Tensor counts;
};

void WriteProductSizes(const ExpertRowsProblem::Product& product, const at::Tensor& counts,
                       bool swaps) {
  const at::Tensor n = counts.new_full(counts.sizes(), product.n);
  const at::Tensor k = counts.new_full(counts.sizes(), product.k);
  Write(product.sizes, at::stack({swaps ? n : counts, swaps ? counts : n, k}, 1));
}

}  // namespace

template <>
void Run(const AlignRoutesProblem& problem, const Launch& launch) {
  RunOn(problem.of.ids.device(), launch, [&] {
    const SortedRoutes sorted(problem.of);
    const at::Tensor starts = sorted.Starts(problem.block_size);
    const at::Tensor places = starts.sub(sorted.Starts(1))
                                  .index_select(0, sorted.experts)
                                  .add_(CountTo(problem.of.routes(), starts))
                                  .masked_fill_(sorted.has_no_expert, -1);
    Update(problem.sorted_routes, [&](at::Tensor& routes) {
      Put(routes.fill_(problem.of.routes()), {places}, sorted.routes);
    });
    Update(problem.block_experts, [&](at::Tensor& experts) {
      Put(experts.fill_(-1), {places.div(problem.block_size, "floor")}, sorted.experts);
    });
    Write(problem.padded_total, starts.narrow(0, problem.of.experts, 1));
  });
}

template <>
void Run(const ExpertRowsProblem& problem, const Launch& launch) {
  RunOn(problem.of.ids.device(), launch, [&] {
    const SortedRoutes sorted(problem.of);
    FlagAny(Fault::kExpert, sorted.ids.lt(-1).logical_or_(sorted.ids.ge(problem.of.experts)));
    const at::Tensor starts = sorted.Starts(1);
    Write(problem.offsets, starts);
    if (problem.scale_offsets) {
      Write(*problem.scale_offsets, sorted.Starts(ExpertRowsProblem::kScaleBlock));
    }
    WriteProductSizes(problem.first, sorted.counts, problem.swaps);
    WriteProductSizes(problem.second, sorted.counts, problem.swaps);

    const std::int64_t topk = std::max<std::int64_t>(Extent(problem.of.ids, 1), 1);
    Write(problem.token_of_row,
          sorted.routes.div(topk, "floor").masked_fill_(sorted.has_no_expert, 0));
    const at::Tensor rows =
        CountTo(problem.of.routes(), starts).minimum(starts.narrow(0, problem.of.experts, 1));
    Write(problem.row_of_route, rows.scatter(0, sorted.routes, rows));
  });
}

}  // namespace infini::ops::aten
