#include "ops/softmax.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

// Each pass over a row waits for the one before it. Short rows go through each pass in groups, so
// that others can run meanwhile: up to this many, and no more than stay in L1.
constexpr std::int64_t kMostGroupRows = 8;
constexpr std::int64_t kGroupElements = 2048;

template <class T, class C = ComputeType<T>>
struct Row {
  const T* input;
  /// Holds the exponentials until their sum is known. It is `out`, unless that has 16 bits.
  C* weights;
  T* out;
  std::int64_t width;
  /// What to prefetch while the exponentials keep the processor busy.
  const T* next_input;
  const T* next_out;
  Peak<C> peak;
  C scale;
};

template <class T, class C>
[[gnu::flatten]] void SoftmaxGroup(std::span<Row<T, C>> rows, double temperature) {
  for (auto& row : rows) row.peak = PeakOf(row.input, row.width);
  for (auto& row : rows) {
    const double sum = Exponentiate(row.input, row.width, row.peak.max, temperature, row.weights,
                                    row.next_input, row.next_out);
    const bool is_defined = !row.peak.has_nan && std::isfinite(row.peak.max);
    row.scale = is_defined ? 1 / static_cast<C>(sum) : std::numeric_limits<C>::quiet_NaN();
  }
  for (const auto& row : rows) {
    ForEachBundle<C>(row.width, [row](std::int64_t at, std::int64_t count) {
      StoreBundle(row.out + at, LoadBundle(row.weights + at, count) * row.scale, count);
    });
  }
}

/// For a scale that is not positive. Returns `to`.
template <class T>
[[gnu::noinline]] const T* TimesSign(double scale, const T* from, T* to, std::int64_t width) {
  for (std::int64_t at = 0; at < width; at += kLanes<T>) {
    Store(to + at, scale < 0 ? -Load(from + at, width - at) : Wide<T>{}, width - at);
  }
  return to;
}

/// `T` is the type of the output, to which a narrower input is widened first.
template <class T>
void SoftmaxRows(const SoftmaxProblem& problem, std::int64_t begin, std::int64_t end,
                 std::int64_t group, const std::array<void*, 3>& buffers) {
  using C = ComputeType<T>;
  const std::int64_t width = Extent(problem.out, -1);
  const std::int64_t height = problem.causal ? Extent(problem.out, -2) : 0;
  const bool widens = problem.input.dtype() != problem.out.dtype();
  const double temperature = problem.scale == 0 ? 1 : 1 / std::abs(problem.scale);
  const auto [inputs, outs, floats] = buffers;
  const Rows<T> input(problem.input, inputs);
  const Rows<T> out(problem.out, outs);

  for (std::int64_t first = begin; first < end; first += group) {
    const std::int64_t count = std::min(group, end - first);
    Row<T> rows[kMostGroupRows];
    for (std::int64_t i = 0, index = first; i < count; ++i, ++index) {
      Row<T>& row = rows[i];
      const std::int64_t next = std::min(index + group, end - 1);
      row.out = out.Draft(index);
      if constexpr (kIsHalf<T>) {
        row.input = input.Read(index);
        row.weights = static_cast<C*>(floats) + i * width;
        row.next_out = row.out;
      } else {
        row.input = widens ? ReadAs(problem.input, index, row.out) : input.Read(index);
        row.weights = row.out;
        row.next_out = out.Start(next);
      }
      if (problem.scale <= 0) row.input = TimesSign(problem.scale, row.input, row.out, width);
      row.next_input = widens ? row.input : input.Start(next);
      row.width = problem.causal ? width - height + index % height + 1 : width;
      std::fill(row.out + row.width, row.out + width, T{});
    }
    SoftmaxGroup(std::span(rows, count), temperature);
    out.Commit(first);
  }
}

template <class T>
void Softmax(const SoftmaxProblem& problem) {
  const std::int64_t rows = RowCount(problem.out);
  const std::int64_t width = Extent(problem.out, -1);
  const bool is_staged = StagingBytes(problem.input) > 0 || StagingBytes(problem.out) > 0;
  const std::int64_t group =
      is_staged ? 1 : std::clamp<std::int64_t>(kGroupElements / width, 1, kMostGroupRows);
  const ScratchParts parts({StagingBytes(problem.input), StagingBytes(problem.out),
                            kIsHalf<T> ? group * width * kBytes<ComputeType<T>> : 0});
  const int threads = ThreadsFor(static_cast<double>(rows * width), grain::kExponentials, rows);
  ParallelFor(rows, Scratch(parts.bytes(), threads),
              [&](std::int64_t begin, std::int64_t end, void* memory) {
                SoftmaxRows<T>(problem, begin, end, group, parts.In(memory));
              });
}

}  // namespace

template <>
void Run<kIsa>(const SoftmaxProblem& problem) {
  VisitType(AllFloatTypes{}, problem.out.dtype(), [&]<class T>(T) { Softmax<T>(problem); });
}

}  // namespace infini::ops::cpu
