#include <cmath>

#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"
#include "ops/logits.h"

namespace infini::ops::cpu {
namespace {

/// Bans the logits that are more than `reach` below the largest.
template <class T>
void KeepWithinReach(T* row, std::int64_t width, double reach) {
  using C = ComputeType<T>;
  const auto [max, has_nan] = PeakOf(row, width);
  if (has_nan) return;
  // Rounded up, so that it parts the logits as the exact bound does.
  const double exact = max - reach;
  const auto nearest = static_cast<C>(exact);
  const C bound = nearest < exact ? std::nextafter(nearest, kInfinity<C>) : nearest;
  ForEachBundle<C>(width, [=](std::int64_t at, std::int64_t count) {
    const auto cut = [=](Vector<C> x) { return x < bound ? Splat(-kInfinity<C>) : x; };
    StoreBundle(row + at, Bundle<C>::Zip(cut, LoadBundle(row + at, count)), count);
  });
}

template <class T>
void ApplyMinPToRow(const MinPProblem& problem, std::int64_t row, void* buffer) {
  const double min_p = problem.min_p.OnHost(row);
  if (min_p == 0) return;
  const Rows<T> logits(problem.logits, buffer);
  KeepWithinReach(logits.Edit(row), Extent(problem.logits, 1),
                  problem.temperature.OnHost(row) * -std::log(min_p));
  logits.Commit(row);
}

}  // namespace

template <>
void Run<kIsa>(const MinPProblem& problem) {
  const Tensor& logits = problem.logits;
  const auto apply =
      VisitType(AllFloatTypes{}, logits.dtype(), []<class T>(T) { return ApplyMinPToRow<T>; });
  const std::int64_t rows = Extent(logits, 0);
  const int threads = ThreadsFor(static_cast<double>(logits.numel()), grain::kArithmetic, rows);
  ParallelTasks(rows, Scratch(StagingBytes(logits), threads),
                [&](std::int64_t row, void* memory) { apply(problem, row, memory); });
}

}  // namespace infini::ops::cpu
