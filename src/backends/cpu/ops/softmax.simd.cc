#include "ops/softmax.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

// About two microseconds of work, the cost of starting the threads.
constexpr double kElementsPerThread = 4096;

/// `weights` holds the exponentials until their sum is known, and may be `out`.
template <class T, class C>
void SoftmaxRow(const T* x, std::int64_t width, C* weights, T* out, const T* next) {
  const Peak<C> peak = PeakOf(x, width);
  const double sum = Exponentiate(x, width, peak.max, 1, weights, [=](std::int64_t at) {
    PrefetchBundle(next, at);
    if constexpr (kIsHalf<T>) PrefetchBundle(out, at);
  });
  const bool is_defined = !peak.has_nan && std::isfinite(peak.max);
  const C scale = is_defined ? 1 / static_cast<C>(sum) : std::numeric_limits<C>::quiet_NaN();
  ForEachBundle<C>(width, [=](std::int64_t at, std::int64_t count) {
    StoreBundle(out + at, LoadBundle(weights + at, count) * scale, count);
  });
}

/// Computes in rows of `T`, to which a narrower input is widened first.
template <class T>
void SoftmaxRows(const SoftmaxProblem& problem, std::int64_t begin, std::int64_t end) {
  using C = ComputeType<T>;
  const std::int64_t width = Extent(problem.out, -1);
  const bool widens = problem.input.dtype() != problem.out.dtype();
  const auto [inputs, outs, floats] = ScratchParts(
      {StagingBytes(problem.input), StagingBytes(problem.out), kIsHalf<T> ? width * kBytes<C> : 0});
  const Rows<T> input(problem.input, inputs);
  const Rows<T> out(problem.out, outs);

  for (std::int64_t row = begin; row < end; ++row) {
    const std::int64_t height = problem.causal ? Extent(problem.out, -2) : 1;
    const std::int64_t hidden = problem.causal ? height - 1 - row % height : 0;
    T* const to = out.Draft(row);
    const T* const next = widens ? to : RowStart<T>(problem.input, std::min(row + 1, end - 1));
    if constexpr (kIsHalf<T>) {
      SoftmaxRow(input.Read(row), width - hidden, static_cast<C*>(floats), to, next);
    } else {
      const T* x = widens ? ReadAs(problem.input, row, to) : input.Read(row);
      SoftmaxRow(x, width - hidden, to, to, next);
    }
    std::fill(to + width - hidden, to + width, T{});
    out.Commit(row);
  }
}

}  // namespace

template <>
void Run<kIsa>(const SoftmaxProblem& problem) {
  const int threads = ThreadsFor(static_cast<double>(problem.out.numel()), kElementsPerThread);
  ParallelFor(RowCount(problem.out), threads, [&](std::int64_t begin, std::int64_t end) {
    VisitType(AllFloatTypes{}, problem.out.dtype(),
              [&]<class T>(T) { SoftmaxRows<T>(problem, begin, end); });
  });
}

}  // namespace infini::ops::cpu
