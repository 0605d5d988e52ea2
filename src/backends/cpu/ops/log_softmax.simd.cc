#include "ops/log_softmax.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

/// The result is (x - max) - log_sum: their sum would lose the second's digits to a large first.
template <class C>
struct LogNormaliser {
  C max;
  C log_sum;
};

template <class C>
[[gnu::noinline]] LogNormaliser<C> LogNormaliserOf(const C* row, std::int64_t width) {
  const auto [max, has_nan] = PeakOf(row, width);
  if (has_nan || !std::isfinite(max)) return {0, std::numeric_limits<C>::quiet_NaN()};
  // Only the sum is wanted, so the exponentials go where they stay in L1.
  constexpr std::int64_t kSpan = 2048;
  alignas(kVectorBytes) C exponentials[kSpan];
  double sum = 0;
  for (std::int64_t at = 0; at < width; at += kSpan) {
    sum += Exponentiate(row + at, std::min(kSpan, width - at), max, 1, exponentials);
  }
  return {max, static_cast<C>(std::log(sum))};
}

/// `T` is the type of the output.
template <class T>
void LogSoftmaxRows(const LogSoftmaxProblem& problem) {
  using C = ComputeType<T>;
  const std::int64_t rows = RowCount(problem.out);
  const std::int64_t width = Extent(problem.out, -1);
  const ScratchParts parts({BytesOf<C>(width), StagingBytes(problem.out)});
  const int threads = ThreadsFor(static_cast<double>(rows * width), grain::kExponentials, rows);
  const Scratch scratch(parts.bytes(), threads);
  ParallelFor(rows, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
    const auto [widened, staged] = parts.In(memory);
    const Rows<T> out(problem.out, staged);
    for (std::int64_t row = begin; row < end; ++row) {
      const C* from = ReadAs(problem.input, row, static_cast<C*>(widened));
      const LogNormaliser<C> by = LogNormaliserOf(from, width);
      ForEachBundle<C>(width, [from, by, to = out.Draft(row)](std::int64_t at, std::int64_t count) {
        StoreBundle(to + at, LoadBundle(from + at, count) - by.max - by.log_sum, count);
      });
      out.Commit(row);
    }
  });
}

}  // namespace

template <>
void Run<kIsa>(const LogSoftmaxProblem& problem) {
  VisitType(AllFloatTypes{}, problem.out.dtype(), [&]<class T>(T) { LogSoftmaxRows<T>(problem); });
}

}  // namespace infini::ops::cpu
