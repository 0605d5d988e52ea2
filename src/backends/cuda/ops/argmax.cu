#include "backends/common/workspace.h"
#include "backends/cuda/largest.cuh"
#include "backends/cuda/operators.h"
#include "ops/argmax.h"

namespace infini::ops::cuda {
namespace {

// Rows are cut into parts until there are about this many, which fill the largest devices.
constexpr std::int64_t kWantedParts = 1024;
// A block of 256 threads reads this much at once. Shorter parts would finish no sooner.
constexpr std::int64_t kLeastPartBytes = 16384;

struct Results {
  INFINI_OPS_KERNEL_INLINE void Write(std::int64_t search, std::int64_t position) const {
    std::int64_t offset[1];
    geometry.Locate(search, offset);
    data[offset[0]] = position;
  }

  std::int64_t* data;
  StridedGeometry<1, 1> geometry;
};

/// Each task is one part of one row.
template <class Bits>
struct SearchPart {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    std::int64_t index = team.task;
    const std::int64_t first = parts.Split(index) * part_width;
    const RowView<Bits> row = input.At(index, team).template Of<Bits>(0);
    const std::int64_t rest = row.width - first;
    const RowView<Bits> part{row.data + first * row.stride, row.stride,
                             rest < part_width ? rest : part_width};
    const Largest largest = FindLargest(team, part, ordering);
    if (team.is_spare || team.member > 0) return;
    if (!winners) return results.Write(index, largest.position);
    winners[team.task] = {largest.key, index * positions_per_row + first + largest.position};
  }

  RowOperands<1> input;
  Ordering<Bits> ordering;
  Divisor parts;
  std::int64_t part_width;
  /// 0 unless all rows are one search.
  std::int64_t positions_per_row;
  /// Null if a part is a whole search.
  Largest* winners;
  Results results;
};

/// Each task is one search, whose `count` parts each have a winner.
struct SearchWinners {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const Largest* own = winners + team.task * count;
    Largest largest = own[0];
    for (std::int64_t i = team.member; i < count; i += team.size) {
      largest = FirstOfLargest{}(largest, own[i]);
    }
    largest = team.Reduce(largest, FirstOfLargest{});
    if (!team.is_spare && team.member == 0) results.Write(team.task, largest.position);
  }

  const Largest* winners;
  std::int64_t count;
  Results results;
};

}  // namespace

template <>
bool NeedsFloat64(const ArgmaxProblem& problem) {
  return problem.input.dtype() == DataType::kFloat64;
}

template <>
void Run(const ArgmaxProblem& problem, const Handle& handle) {
  const Tensor& input = problem.input;
  accelerator::Workspace workspace(input.device(), handle);
  const std::int64_t rows = RowCount(input);
  const std::int64_t width = Extent(input, -1);
  const std::int64_t part_width =
      RoundUp(DivideRoundingUp(width, DivideRoundingUp(kWantedParts, rows)),
              kLeastPartBytes / ElementBytes(input));
  const std::int64_t parts = DivideRoundingUp(width, part_width);
  const std::int64_t tasks = rows * parts;
  const auto searches = static_cast<std::int64_t>(problem.out.numel());
  auto* winners =
      static_cast<Largest*>(workspace.Take(tasks > searches ? tasks * sizeof(Largest) : 0));
  const Results results{problem.out.data_as<std::int64_t>(), StridedGeometry<1, 1>({&problem.out})};

  VisitType(UIntTypes{}, UnsignedLike(input.dtype()), [&](auto element) {
    using Bits = decltype(element);
    const SearchPart<Bits> work{RowOperands<1>({&input}),
                                Ordering<Bits>(input.dtype()),
                                Divisor(parts),
                                part_width,
                                rows > searches ? width : 0,
                                winners,
                                results};
    const unsigned size = std::min(TeamSizeFor<Bits>(input), TeamSizeFor<Bits>(part_width));
    LaunchTeams(work, tasks, size, handle.stream());
  });
  if (!winners) return;
  const std::int64_t count = tasks / searches;
  LaunchTeams(SearchWinners{winners, count, results}, searches, TeamSizeOfAtLeast(count),
              handle.stream());
}

}  // namespace infini::ops::cuda
