// A block for each expert counts its routes, and in a second launch places them. Every block reads
// all the ids, and in return no atomic decides an order. One more block takes the routes that have
// no expert, and the ends of the outputs.

#include "backends/common/workspace.h"
#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/any_vector.cuh"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/rows.cuh"
#include "ops/route_order.h"

namespace infini::ops::cuda {
namespace {

/// The sum of `value` over the block's threads before this one. The whole block calls it, once.
INFINI_OPS_KERNEL_INLINE int SumBefore(int value) {
  __shared__ int of_thread[kMostBlockThreads];
  __shared__ int of_group[kMostBlockThreads / kShuffleLanes];
  const unsigned group = threadIdx.x / kShuffleLanes;
  of_thread[threadIdx.x] = value;
  value = GroupReduce(value, Plus{}, kShuffleLanes);
  if (threadIdx.x % kShuffleLanes == 0) of_group[group] = value;
  __syncthreads();
  int sum = 0;
  for (unsigned i = 0; i < group; ++i) sum += of_group[i];
  for (unsigned i = group * kShuffleLanes; i < threadIdx.x; ++i) sum += of_thread[i];
  return sum;
}

/// A team is a block, and its task is its expert. The whole block calls each function.
class Routes {
 public:
  Routes(const RouteExperts& of, accelerator::Workspace& workspace)
      : ids_(of.ids),
        map_(of.map),
        topk_(Extent(of.ids, 1)),
        count_(of.routes()),
        experts_(of.experts),
        counts_(static_cast<int*>(workspace.Take(of.experts * sizeof(int)))) {}

  INFINI_OPS_KERNEL_INLINE std::int64_t count() const { return count_; }
  INFINI_OPS_KERNEL_INLINE bool IsForNoExpert(const Team& team) const {
    return team.task == experts_;
  }

  /// The first launch.
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const int count = team.Reduce(OwnCount(team), Plus{});
    if (team.member == 0) counts_[team.task] = count;
  }

  INFINI_OPS_KERNEL_INLINE std::int64_t CountOf(const Team& team) const {
    return counts_[team.task];
  }

  /// How many routes the experts before this one have, with each one's padded to whole blocks.
  INFINI_OPS_KERNEL_INLINE std::int64_t StartOf(const Team& team, std::int64_t block_size) const {
    const auto size = static_cast<unsigned>(block_size);
    unsigned blocks = 0;
    for (std::int64_t expert = team.member; expert < team.task; expert += team.size) {
      blocks += (counts_[expert] + size - 1) / size;
    }
    return team.Reduce(blocks, Plus{}) * block_size;
  }

  /// Calls `visit(rank, route, token, id)` for the expert's routes, which rank in ascending order.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachRanked(const Team& team, const Visit& visit) const {
    std::int64_t rank = SumBefore(OwnCount(team));
    ForEachOwn(team, [&](auto... route) { visit(rank++, route...); });
  }

 private:
  /// A thread has one run of the routes.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachOwn(const Team& team, const Visit& visit) const {
    const std::int64_t run = (static_cast<unsigned>(count_) + team.size - 1) / team.size;
    const std::int64_t first = team.member * run;
    for (std::int64_t route = first; route < first + run && route < count_; ++route) {
      std::int64_t token = route;
      const std::int64_t slot = topk_.Split(token);
      const auto id = ids_.Read<std::int64_t>(IndexTypes{}, token, slot);
      const std::int64_t expert = map_.ReadOr(OnlyInt32{}, id, id);
      if ((expert >= 0 && expert < experts_ ? expert : experts_) == team.task) {
        visit(route, token, id);
      }
    }
  }

  INFINI_OPS_KERNEL_INLINE int OwnCount(const Team& team) const {
    int count = 0;
    ForEachOwn(team, [&](auto... /*route*/) { ++count; });
    return count;
  }

  AnyMatrix ids_;
  AnyVector map_;
  Divisor topk_;
  std::int64_t count_;
  std::int64_t experts_;
  int* counts_;
};

/// An output vector of int32.
struct Numbers : AnyMatrix {
  using AnyMatrix::AnyMatrix;

  INFINI_OPS_KERNEL_INLINE void Set(std::int64_t at, std::int64_t value) const {
    Write(OnlyInt32{}, 0, at, value);
  }

  INFINI_OPS_KERNEL_INLINE void Fill(const Team& team, std::int64_t begin, std::int64_t end,
                                     std::int64_t value) const {
    for (std::int64_t at = begin + team.member; at < end; at += team.size) Set(at, value);
  }
};

struct AlignRoutes {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const std::int64_t start = routes.StartOf(team, block_size);
    const auto size = static_cast<unsigned>(block_size);
    const std::int64_t first_block = static_cast<unsigned>(start) / size;
    if (routes.IsForNoExpert(team)) {
      sorted.Fill(team, start, sorted.width(), routes.count());
      block_experts.Fill(team, first_block, block_experts.width(), -1);
      if (team.member == 0) total.Set(0, start);
      return;
    }
    const std::int64_t count = routes.CountOf(team);
    if (count == 0) return;
    const std::int64_t blocks = (static_cast<unsigned>(count) + size - 1) / size;
    routes.ForEachRanked(team, [&](std::int64_t rank, std::int64_t route, auto... /*rest*/) {
      sorted.Set(start + rank, route);
    });
    sorted.Fill(team, start + count, start + blocks * block_size, routes.count());
    block_experts.Fill(team, first_block, first_block + blocks, team.task);
  }

  Routes routes;
  std::int64_t block_size;
  Numbers sorted;
  Numbers block_experts;
  Numbers total;
};

struct ProductSizes {
  ProductSizes(const ExpertRowsProblem::Product& product, bool swaps)
      : sizes(product.sizes), n(product.n), k(product.k), column_of_count(swaps ? 1 : 0) {}

  INFINI_OPS_KERNEL_INLINE void Write(std::int64_t expert, std::int64_t count) const {
    sizes.Write(OnlyInt32{}, expert, column_of_count, count);
    sizes.Write(OnlyInt32{}, expert, 1 - column_of_count, n);
    sizes.Write(OnlyInt32{}, expert, 2, k);
  }

  AnyMatrix sizes;
  int n;
  int k;
  int column_of_count;
};

struct ListRows {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const std::int64_t start = routes.StartOf(team, 1);
    const std::int64_t scale_start = routes.StartOf(team, ExpertRowsProblem::kScaleBlock);
    const bool has_expert = !routes.IsForNoExpert(team);
    if (team.member == 0) {
      offsets.Set(team.task, start);
      if (scale_offsets.width() > 0) scale_offsets.Set(team.task, scale_start);
      if (has_expert) {
        first.Write(team.task, routes.CountOf(team));
        second.Write(team.task, routes.CountOf(team));
      }
    }
    routes.ForEachRanked(
        team, [&](std::int64_t rank, std::int64_t route, std::int64_t token, std::int64_t id) {
          row_of_route.Set(route, has_expert ? start + rank : start);
          token_of_row.Set(start + rank, has_expert ? token : 0);
          if (!has_expert && id != -1) *bad_expert = 1;
        });
  }

  Routes routes;
  ProductSizes first;
  ProductSizes second;
  Numbers offsets;
  Numbers scale_offsets;
  Numbers token_of_row;
  Numbers row_of_route;
  ErrorFlag bad_expert;
};

template <class Work>
void CountAndPlace(const RouteExperts& of, const Work& place, void* stream) {
  const unsigned size = std::max<unsigned>(TeamSizeOfAtLeast(of.routes() / 8), kWidestWarp);
  LaunchTeams<kRoomyTeam>(place.routes, of.experts, size, stream);
  LaunchTeams<kRoomyTeam>(place, of.experts + 1, size, stream);
}

}  // namespace

template <>
bool NeedsFloat64(const AlignRoutesProblem& /*problem*/) {
  return false;
}

template <>
bool NeedsFloat64(const ExpertRowsProblem& /*problem*/) {
  return false;
}

template <>
void Run(const AlignRoutesProblem& problem, const Handle& handle) {
  accelerator::Workspace workspace(problem.of.ids.device(), handle);
  const AlignRoutes work{Routes(problem.of, workspace), problem.block_size,
                         Numbers(problem.sorted_routes), Numbers(problem.block_experts),
                         Numbers(problem.padded_total)};
  CountAndPlace(problem.of, work, handle.stream());
}

template <>
void Run(const ExpertRowsProblem& problem, const Handle& handle) {
  accelerator::Workspace workspace(problem.of.ids.device(), handle);
  const ListRows work{
      Routes(problem.of, workspace),   {problem.first, problem.swaps},
      {problem.second, problem.swaps}, Numbers(problem.offsets),
      Numbers(problem.scale_offsets),  Numbers(problem.token_of_row),
      Numbers(problem.row_of_route),   ErrorFlagFor(Fault::kExpert, workspace.device())};
  CountAndPlace(problem.of, work, handle.stream());
}

}  // namespace infini::ops::cuda
