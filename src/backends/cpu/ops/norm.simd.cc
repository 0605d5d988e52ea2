#include "ops/norm.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"
#include "ops/convert.h"

namespace infini::ops::cpu {
namespace {

/// The norms of one row. Passes after the first find it in the cache.
template <class T, class C = ComputeType<T>>
struct RowNorm {
  using B = Bundle<C>;
  using Math = BundleMath<C>;

  std::int64_t width;
  double eps;
  const C* weight;
  /// Null exactly when the norm is not centered.
  const C* bias;

  /// Rows that later passes will need, which are fetched during the earlier ones.
  struct Next {
    const T* input;
    const T* addend;
  };

  void Rms(const T* x, T* out, Next next) const {
    const double squares = SumOver<C>(width, [=](const B& sums, auto at, auto count) {
      PrefetchBundle(out, at);
      const B values = LoadBundle(x + at, count);
      return Math::Fma(values, values, sums);
    });
    Scale(x, squares, out, next);
  }

  void AddRms(const T* x, const T* addend, T* sum, T* out, Next next) const {
    const double squares = SumOver<C>(width, [=](const B& sums, auto at, auto count) {
      StoreBundle(sum + at, LoadBundle(x + at, count) + LoadBundle(addend + at, count), count);
      const B rounded = LoadBundle(sum + at, count);
      return Math::Fma(rounded, rounded, sums);
    });
    Scale(sum, squares, out, next);
  }

  void Layer(const T* x, T* out, Next next) const {
    // Past this many standard deviations, the rounding of the mean would show in the result.
    constexpr double kLargestMean = 8;
    const C mean = MeanOf(x, [](const B& values) { return values; });
    const auto less_mean = [mean](const B& values) { return values - mean; };
    const double variance = VarianceOf(x, less_mean, out);
    if (std::abs(mean) <= kLargestMean * std::sqrt(variance)) {
      return ScaleAndShift(x, less_mean, variance, out, next);
    }
    const auto centre = [mean, rest = MeanOf(x, less_mean)](const B& values) {
      return values - mean - rest;
    };
    ScaleAndShift(x, centre, VarianceOf(x, centre, out), out, next);
  }

 private:
  template <class Centre>
  C MeanOf(const T* x, Centre centre) const {
    const double total = SumOver<C>(width, [=](const B& sums, auto at, auto count) {
      return sums + FilledFrom(centre(LoadBundle(x + at, count)), count, C{0});
    });
    return static_cast<C>(total / static_cast<double>(width));
  }

  template <class Centre>
  double VarianceOf(const T* x, Centre centre, const T* out) const {
    const double squares = SumOver<C>(width, [=](const B& sums, auto at, auto count) {
      PrefetchBundle(out, at);
      const B centered = FilledFrom(centre(LoadBundle(x + at, count)), count, C{0});
      return Math::Fma(centered, centered, sums);
    });
    return squares / static_cast<double>(width);
  }

  template <class Centre>
  void ScaleAndShift(const T* x, Centre centre, double variance, T* out, Next next) const {
    const auto radicand = static_cast<C>(variance + eps);
    if (!std::isnormal(radicand)) return InWiderRange(x, out);
    const C scale = 1 / std::sqrt(radicand);
    ForEachBundle<C>(width, [=, weight = weight, bias = bias](auto at, auto count) {
      PrefetchBundle(next.input, at);
      const B normal = centre(LoadBundle(x + at, count)) * scale;
      StoreBundle(out + at,
                  Math::Fma(normal, LoadBundle(weight + at, count), LoadBundle(bias + at, count)),
                  count);
    });
  }

  /// Either norm of the rare row whose squares overflow or underflow, one element at a time.
  [[gnu::cold, gnu::noinline]] void InWiderRange(const T* x, T* out) const {
    using Wider = std::conditional_t<std::is_same_v<C, double>, long double, double>;
    Wider mean = 0;
    Wider rest = 0;
    const auto centered = [&](std::int64_t i) { return ValueOf(x[i]) - mean - rest; };
    const auto mean_of = [&](const auto& term) {
      Wider total = 0;
      for (std::int64_t i = 0; i < width; ++i) total += term(i);
      return total / static_cast<Wider>(width);
    };
    if (bias) {
      mean = mean_of(centered);
      rest = mean_of(centered);
    }
    const Wider root = std::sqrt(mean_of([&](auto i) { return centered(i) * centered(i); }) + eps);
    for (std::int64_t i = 0; i < width; ++i) {
      const Wider scaled = centered(i) / root * weight[i];
      out[i] = ConvertTo<T>(static_cast<double>(bias ? scaled + bias[i] : scaled));
    }
  }

  [[gnu::noinline]] void Scale(const T* x, double squares, T* out, Next next) const {
    const auto radicand = static_cast<C>(squares / static_cast<double>(width) + eps);
    if (!std::isnormal(radicand)) return InWiderRange(x, out);
    ForEachBundle<C>(
        width, [=, scale = 1 / std::sqrt(radicand), weight = weight](auto at, auto count) {
          PrefetchBundle(next.input, at);
          if (next.addend) PrefetchBundle(next.addend, at);
          StoreBundle(out + at, LoadBundle(x + at, count) * scale * LoadBundle(weight + at, count),
                      count);
        });
  }
};

/// What `ReadOrFill` needs.
template <class T, class C = ComputeType<T>>
std::int64_t BufferBytes(const std::optional<Tensor>& vector, std::int64_t width) {
  constexpr DataType kRead = std::is_same_v<C, double> ? DataType::kFloat64 : DataType::kFloat32;
  return vector && vector->dtype() == kRead && vector->stride(-1) == 1 ? 0 : width * kBytes<C>;
}

template <class C>
const C* ReadOrFill(const std::optional<Tensor>& vector, C fill, std::int64_t width, void* buffer) {
  if (vector) return ReadAs(*vector, 0, static_cast<C*>(buffer));
  std::fill_n(static_cast<C*>(buffer), width, fill);
  return static_cast<C*>(buffer);
}

template <class T>
void NormRows(const NormProblem& problem, std::int64_t begin, std::int64_t end,
              const std::array<void*, 6>& buffers) {
  using C = ComputeType<T>;
  const std::int64_t width = Extent(problem.out, -1);
  const auto& residual = problem.residual;
  const auto [weights, biases, inputs, outs, addends, sums] = buffers;
  const RowNorm<T> norm{width, problem.eps, ReadOrFill(problem.weight, C{1}, width, weights),
                        problem.centered ? ReadOrFill(problem.bias, C{0}, width, biases) : nullptr};
  const Rows<T> input(problem.input, inputs);
  const Rows<T> out(problem.out, outs);

  for (std::int64_t row = begin; row < end; ++row) {
    const std::int64_t next_row = std::min(row + 1, end - 1);
    const T* next = input.Start(next_row);
    if (residual) {
      const Rows<T> addend(residual->addend, addends);
      const Rows<T> sum(residual->sum, sums);
      norm.AddRms(input.Read(row), addend.Read(row), sum.Draft(row), out.Draft(row),
                  {next, addend.Start(next_row)});
      sum.Commit(row);
    } else if (problem.centered) {
      norm.Layer(input.Read(row), out.Draft(row), {next, nullptr});
    } else {
      norm.Rms(input.Read(row), out.Draft(row), {next, nullptr});
    }
    out.Commit(row);
  }
}

template <class T>
void Normalise(const NormProblem& problem) {
  const std::int64_t rows = RowCount(problem.out);
  const std::int64_t width = Extent(problem.out, -1);
  const auto& residual = problem.residual;
  const ScratchParts parts({BufferBytes<T>(problem.weight, width),
                            problem.centered ? BufferBytes<T>(problem.bias, width) : 0,
                            StagingBytes(problem.input), StagingBytes(problem.out),
                            residual ? StagingBytes(residual->addend) : 0,
                            residual ? StagingBytes(residual->sum) : 0});
  const int threads = ThreadsFor(static_cast<double>(rows * width), grain::kNorms, rows);
  ParallelFor(rows, Scratch(parts.bytes(), threads),
              [&](std::int64_t begin, std::int64_t end, void* memory) {
                NormRows<T>(problem, begin, end, parts.In(memory));
              });
}

}  // namespace

template <>
void Run<kIsa>(const NormProblem& problem) {
  VisitType(AllFloatTypes{}, problem.out.dtype(), [&]<class T>(T) { Normalise<T>(problem); });
}

}  // namespace infini::ops::cpu
