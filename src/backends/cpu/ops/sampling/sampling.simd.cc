#include "ops/sampling.h"

#include <algorithm>

#include "backends/cpu/ops/sampling/select.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"
#include "ops/sampling_math.h"

namespace infini::ops::cpu {
namespace {

/// What one row of the output is drawn with.
struct RowSettings {
  RowSettings(const SamplingProblem& problem, std::int64_t row)
      : logits_row(RowOfLogits(problem, row)),
        top_k(problem.top_k.OnHost(row)),
        top_p(problem.top_p.OnHost(row)),
        temperature(problem.temperature.OnHost(row)),
        uniform(UniformDraw(problem.seed.OnHost(row),
                            problem.offset.OnHost(row) + row * problem.offset_step)) {}

  std::int64_t logits_row;
  std::int64_t top_k;
  double top_p;
  double temperature;
  double uniform;
};

/// Zeroes the weights of the logits that are not above `threshold`, and returns the mass left.
template <class C>
[[gnu::noinline]] double KeepAbove(const C* logits, C* weights, std::int64_t width, C threshold) {
  using V = Vector<C>;
  return SumOver<C>(width, [=](const Bundle<C>& sums, std::int64_t at, std::int64_t count) {
    const auto kept =
        Bundle<C>::Zip([=](V x, V weight) { return x > threshold ? weight : V{}; },
                       LoadBundle(logits + at, count), LoadBundle(weights + at, count));
    StoreBundle(weights + at, kept, count);
    return sums + kept;
  });
}

/// The first position at which the running mass exceeds `bound`, or else the last with any weight.
template <class C>
std::int64_t FindInOrder(const C* weights, std::int64_t width, double bound) {
  // Whole spans are summed in vectors, and only the last is walked.
  constexpr std::int64_t kSpan = 512;
  std::int64_t at = 0;
  for (; at + kSpan < width; at += kSpan) {
    const double mass = MassAbove(weights + at, kSpan, C{0});
    if (mass > bound) break;
    bound -= mass;
  }
  for (; at < width; ++at) {
    bound -= weights[at];
    if (bound < 0) return at;
  }
  do --at;
  while (at > 0 && weights[at] == 0);
  return at;
}

/// Draws tokens in one thread's scratch, by the steps of ops/sampling.h.
template <class C>
class Sampler {
 public:
  static auto PartsFor(std::int64_t vocabulary) {
    const std::int64_t values = vocabulary * kBytes<C>;
    const std::int64_t positions = vocabulary * kBytes<std::int32_t>;
    return ScratchParts({values, values, positions, positions});
  }

  Sampler(const SamplingProblem& problem, void* memory)
      : problem_(problem), vocabulary_(Extent(problem.logits, 1)) {
    const auto parts = PartsFor(vocabulary_).In(memory);
    logits_ = static_cast<C*>(parts[0]);
    weights_ = static_cast<C*>(parts[1]);
    tokens_ = static_cast<std::int32_t*>(parts[2]);
    spare_ = static_cast<std::int32_t*>(parts[3]);
  }

  std::int64_t Draw(const RowSettings& settings) const {
    const C* logits = ReadAs(problem_.logits, settings.logits_row, logits_);
    const std::int64_t k = settings.temperature > 0 ? settings.top_k : 1;
    if (k <= 0 || k >= vocabulary_) {
      // Ranking would run out of bounds if another thread changed what it compares.
      if (logits != logits_ && (problem_.quantile || FiltersByMass(settings))) {
        std::copy_n(logits, vocabulary_, logits_);
        logits = logits_;
      }
      return DrawAmong(logits, vocabulary_, settings, 0);
    }

    const std::int64_t count = FindTopK(logits, vocabulary_, k, tokens_, weights_);
    if (count <= 1) return count == 1 ? tokens_[0] : kNoToken;
    double whole_mass = 0;
    if (problem_.quantile || (problem_.joint && FiltersByMass(settings))) {
      C max = -kInfinity<C>;
      for (std::int64_t i = 0; i < count; ++i) max = Max(max, logits[tokens_[i]]);
      whole_mass = Weigh(logits, vocabulary_, max, settings);
    }
    // What top-k kept is a shorter row, in the same order.
    for (std::int64_t i = 0; i < count; ++i) logits_[i] = logits[tokens_[i]];
    const std::int64_t place = DrawAmong(logits_, count, settings, whole_mass);
    return place == kNoToken ? kNoToken : tokens_[place];
  }

 private:
  static bool FiltersByMass(const RowSettings& settings) {
    return settings.top_p > 0 && settings.top_p < 1;
  }

  [[gnu::noinline]] double Weigh(const C* logits, std::int64_t width, C max,
                                 const RowSettings& settings) const {
    return Exponentiate(logits, width, max, settings.temperature, weights_);
  }

  /// top_p is a share of `whole_mass`, or of these logits' own mass if that is more.
  std::int64_t DrawAmong(const C* logits, std::int64_t width, const RowSettings& settings,
                         double whole_mass) const {
    const auto [max, has_nan] = PeakOf(logits, width);
    if (has_nan || max == -kInfinity<C>) return kNoToken;
    if (max == kInfinity<C> || width == 1) {
      return std::find(logits, logits + width - 1, max) - logits;
    }

    double mass = Weigh(logits, width, max, settings);
    const double nucleus = std::min(mass, settings.top_p * std::max(mass, whole_mass));
    if (problem_.quantile) {
      return FindByMass(logits, weights_, width, mass, *problem_.quantile * nucleus, spare_);
    }
    if (FiltersByMass(settings) && nucleus < mass) {
      const std::int64_t last = FindByMass(logits, weights_, width, mass, nucleus, spare_);
      const std::int64_t rest = last + 1;
      mass = KeepAbove(logits, weights_, rest, JustBelow(logits[last])) +
             KeepAbove(logits + rest, weights_ + rest, width - rest, logits[last]);
    }
    return FindInOrder(weights_, width, settings.uniform * mass);
  }

  const SamplingProblem& problem_;
  std::int64_t vocabulary_;
  C* logits_;
  C* weights_;
  std::int32_t* tokens_;
  std::int32_t* spare_;
};

template <class C>
void Sample(const SamplingProblem& problem) {
  const Tensor& out = problem.out;
  const std::int64_t rows = Extent(out, 0);
  const int threads =
      ThreadsFor(static_cast<double>(rows) * static_cast<double>(problem.logits.size(1)),
                 grain::kExponentials, rows);
  const Scratch scratch(Sampler<C>::PartsFor(Extent(problem.logits, 1)).bytes(), threads);
  ParallelFor(rows, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
    const Sampler<C> sampler(problem, memory);
    for (std::int64_t row = begin; row < end; ++row) {
      const std::int64_t token = sampler.Draw({problem, row});
      VisitType(UIntTypes{}, UnsignedLike(out.dtype()),
                [&]<class T>(T) { out.data_as<T>()[row * out.stride(0)] = static_cast<T>(token); });
    }
  });
}

}  // namespace

template <>
void Run<kIsa>(const SamplingProblem& problem) {
  if (problem.logits.dtype() == DataType::kFloat64) return Sample<double>(problem);
  Sample<float>(problem);
}

}  // namespace infini::ops::cpu
