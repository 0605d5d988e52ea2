#include "ops/argmax.h"

#include <algorithm>
#include <type_traits>

#include "backends/cpu/simd/passes.h"
#include "backends/cpu/threads.h"
#include "core/rows.h"

namespace infini::ops::cpu {
namespace {

// Only the best span is searched element by element. A shorter one would spend longer on reducing
// the lanes of all the others than it saves there.
constexpr std::int64_t kSpan = 512;

template <class C>
bool Beats(C value, C best) {
  if constexpr (std::is_integral_v<C>) {
    return value > best;
  } else {
    return !(value <= best) && !std::isnan(best);
  }
}

template <class T>
struct Span {
  const T* start;
  std::int64_t count;
  std::int64_t stride;

  ComputeType<T> operator[](std::int64_t i) const { return ValueOf(start[i * stride]); }

  ComputeType<T> Largest() const {
    if constexpr (!std::is_integral_v<T>) {
      if (stride == 1) {
        const auto [max, has_nan] = PeakOf(start, count);
        return has_nan ? std::numeric_limits<ComputeType<T>>::quiet_NaN() : max;
      }
    }
    ComputeType<T> best = (*this)[0];
    for (std::int64_t i = 1; i < count; ++i) best = Beats((*this)[i], best) ? (*this)[i] : best;
    return best;
  }
};

/// Searches `rows` rows of `input` from `first_row` on, as if they were one.
template <class T>
std::int64_t Search(const Tensor& input, std::int64_t first_row, std::int64_t rows) {
  const std::int64_t width = Extent(input, -1);
  const std::int64_t stride = input.stride(-1);
  Span<T> best_span{RowStart<T>(input, first_row), 1, stride};
  auto best = best_span[0];
  std::int64_t position = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* start = RowStart<T>(input, first_row + row);
    for (std::int64_t at = 0; at < width; at += kSpan) {
      const Span<T> span{start + at * stride, std::min(kSpan, width - at), stride};
      if (const auto largest = span.Largest(); Beats(largest, best)) {
        best = largest;
        best_span = span;
        position = row * width + at;
      }
    }
  }
  std::int64_t i = 0;
  // Bounded, in case another thread is writing the input.
  while (i + 1 < best_span.count && Beats(best, best_span[i])) ++i;
  return position + i;
}

}  // namespace

template <>
void Run<kIsa>(const ArgmaxProblem& problem) {
  const Tensor& out = problem.out;
  const auto search =
      VisitType(AllTypes{}, problem.input.dtype(), []<class T>(T) { return Search<T>; });
  const auto results = static_cast<std::int64_t>(out.numel());
  const std::int64_t rows = RowCount(problem.input) / results;
  const int threads = ThreadsFor(static_cast<double>(problem.input.numel()), grain::kArithmetic);
  ParallelFor(results, threads, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      out.data_as<std::int64_t>()[OffsetOf(out, i, out.ndim())] =
          search(problem.input, i * rows, rows);
    }
  });
}

}  // namespace infini::ops::cpu
