#include "ops/route_order.h"

#include <cstdint>
#include <vector>

#include "backends/cpu/every_isa.h"
#include "ops/host_values.h"

namespace infini::ops::cpu {
namespace {

/// Reads each id once, since another thread may be changing them.
struct CountedRoutes {
  explicit CountedRoutes(const RouteExperts& of) : counts(of.experts) {
    const auto is_expert = [&](std::int64_t id) { return id >= 0 && id < of.experts; };
    experts.reserve(of.routes());
    for (std::int64_t token = 0; token < Extent(of.ids, 0) && of.routes() > 0; ++token) {
      for (std::int64_t slot = 0; slot < Extent(of.ids, 1); ++slot) {
        auto id =
            NumberAt<std::int64_t>(of.ids, token * of.ids.stride(0) + slot * of.ids.stride(1));
        if (of.map && is_expert(id)) id = LookUp(*of.map, id);
        experts.push_back(is_expert(id) ? static_cast<std::int32_t>(id) : -1);
        if (is_expert(id)) ++counts[id];
      }
    }
  }

  /// Where each expert's routes start, if they are padded to whole blocks; and then the total.
  std::vector<std::int64_t> Starts(std::int64_t block_size) const {
    std::vector<std::int64_t> starts{0};
    starts.reserve(counts.size() + 1);
    for (const std::int64_t count : counts) {
      starts.push_back(starts.back() + RoundUp(count, block_size));
    }
    return starts;
  }

  /// Of each route, or -1.
  std::vector<std::int32_t> experts;
  std::vector<std::int64_t> counts;
};

/// An output vector of int32.
class Int32Output {
 public:
  explicit Int32Output(const Tensor& vector)
      : data_(vector.data_as<std::int32_t>()),
        stride_(vector.stride(0)),
        size_(Extent(vector, 0)) {}

  void Set(std::int64_t at, std::int64_t value) const {
    data_[at * stride_] = static_cast<std::int32_t>(value);
  }

  void Fill(std::int64_t value) const {
    for (std::int64_t at = 0; at < size_; ++at) Set(at, value);
  }

  void Assign(const std::vector<std::int64_t>& values) const {
    for (std::int64_t at = 0; at < size_; ++at) Set(at, values[at]);
  }

 private:
  std::int32_t* data_;
  std::int64_t stride_;
  std::int64_t size_;
};

void AlignRoutes(const AlignRoutesProblem& problem) {
  const CountedRoutes routes(problem.of);
  std::vector<std::int64_t> next = routes.Starts(problem.block_size);
  const Int32Output sorted(problem.sorted_routes);
  const Int32Output block_experts(problem.block_experts);
  sorted.Fill(problem.of.routes());
  block_experts.Fill(-1);
  Int32Output(problem.padded_total).Fill(next.back());
  for (std::int64_t expert = 0; expert < problem.of.experts; ++expert) {
    for (std::int64_t at = next[expert]; at < next[expert + 1]; at += problem.block_size) {
      block_experts.Set(at / problem.block_size, expert);
    }
  }
  for (std::int64_t route = 0; route < std::ssize(routes.experts); ++route) {
    if (routes.experts[route] >= 0) sorted.Set(next[routes.experts[route]]++, route);
  }
}

void ListExpertRows(const ExpertRowsProblem& problem) {
  const CountedRoutes routes(problem.of);
  std::vector<std::int64_t> next = routes.Starts(1);
  const std::vector<std::int64_t> scale_starts = routes.Starts(ExpertRowsProblem::kScaleBlock);
  Int32Output(problem.offsets).Assign(next);
  if (problem.scale_offsets) Int32Output(*problem.scale_offsets).Assign(scale_starts);
  for (const ExpertRowsProblem::Product& product : {problem.first, problem.second}) {
    const Tensor columns = product.sizes.T();
    Int32Output(columns[problem.swaps ? 1 : 0]).Assign(routes.counts);
    Int32Output(columns[problem.swaps ? 0 : 1]).Fill(product.n);
    Int32Output(columns[2]).Fill(product.k);
  }

  const Int32Output token_of_row(problem.token_of_row);
  const Int32Output row_of_route(problem.row_of_route);
  token_of_row.Fill(0);
  for (std::int64_t route = 0; route < std::ssize(routes.experts); ++route) {
    const std::int32_t expert = routes.experts[route];
    const std::int64_t row = expert < 0 ? next.back() : next[expert]++;
    row_of_route.Set(route, row);
    if (expert >= 0) token_of_row.Set(row, route / Extent(problem.of.ids, 1));
  }
}

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(AlignRoutesProblem, AlignRoutes)
INFINI_OPS_RUN_ON_EVERY_ISA(ExpertRowsProblem, ListExpertRows)

}  // namespace infini::ops::cpu
