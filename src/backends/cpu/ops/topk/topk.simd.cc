#include "ops/topk.h"

#include "backends/cpu/ops/sampling/select.h"
#include "backends/cpu/ops/topk/ranking.h"
#include "backends/cpu/simd/pick.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

/// Up to here, a pass over the row for each result is the quickest way.
constexpr std::int64_t kMostPickedElements = 16384;

/// Ranks a row of floats with passes in vectors. Declines one with NaN, or with too many of the
/// worst infinity.
template <class C>
bool RankFloats(const TopkProblem& problem, std::int64_t row, C* keys, C* spare,
                std::int32_t* positions, Ranked* ranked) {
  const std::int64_t width = Extent(problem.input, -1);
  const std::int64_t k = Extent(problem.values, -1);
  const bool picks = k * width <= kMostPickedElements;
  const C* values = ReadAs(problem.input, row, keys);
  if (picks || !problem.largest) {
    const C sign = problem.largest ? 1 : -1;
    ForEachBundle<C>(width, [=](std::int64_t at, std::int64_t count) {
      StoreBundle(keys + at, LoadBundle(values + at, count) * sign, kBundleElements<C>);
    });
    values = keys;
  }

  if (picks) {
    if (PeakOf(keys, width).has_nan) return false;
    PickLargest(keys, width, k, positions);
    for (std::int64_t i = 0; i < k; ++i) ranked[i].position = positions[i];
    return true;
  }
  if (FindTopK(values, width, k, positions, spare) < k) return false;
  RankRow(problem, row, positions, k, ranked);
  return true;
}

template <class C>
void RankRows(const TopkProblem& problem) {
  const std::int64_t rows = RowCount(problem.input);
  const std::int64_t width = Extent(problem.input, -1);
  const bool in_vectors = AllFloatTypes::Contains(problem.input.dtype()) && width <= INT32_MAX;
  const std::int64_t padded = in_vectors ? RoundUp(width, kBundleElements<C>) : 0;
  const ScratchParts parts({BytesOf<C>(padded), BytesOf<C>(padded), BytesOf<std::int32_t>(padded),
                            BytesOf<Ranked>(RankingCapacity(problem))});
  const int threads = ThreadsFor(static_cast<double>(rows * width), grain::kExponentials, rows);
  const Scratch scratch(parts.bytes(), threads);
  ParallelFor(rows, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
    const auto [keys, spare, positions, best] = parts.In(memory);
    auto* ranked = static_cast<Ranked*>(best);
    for (std::int64_t row = begin; row < end; ++row) {
      if (!in_vectors || !RankFloats(problem, row, static_cast<C*>(keys), static_cast<C*>(spare),
                                     static_cast<std::int32_t*>(positions), ranked)) {
        RankRow(problem, row, nullptr, width, ranked);
      }
      WriteRanked(problem, row, ranked);
    }
  });
}

}  // namespace

template <>
void Run<kIsa>(const TopkProblem& problem) {
  if (problem.input.dtype() == DataType::kFloat64) return RankRows<double>(problem);
  RankRows<float>(problem);
}

}  // namespace infini::ops::cpu
