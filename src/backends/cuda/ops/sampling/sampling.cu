#include "backends/common/sampling.h"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/sampling/select.cuh"
#include "backends/cuda/ops/sampling/settings.cuh"
#include "ops/sampling.h"
#include "ops/sampling_math.h"

namespace infini::ops::cuda {
namespace sampling {
namespace {

/// The least amount that reaches `mass`, within 1 to `most`.
INFINI_OPS_KERNEL_INLINE Amount Reaching(Real mass, Amount most) {
  const auto amount = static_cast<Amount>(ceil(mass));
  if (amount < 1) return 1;
  return amount < most ? amount : most;
}

/// The least amount that exceeds `total` times the draw, which is `bits` as a fraction of 2^64.
INFINI_OPS_KERNEL_INLINE Amount Exceeding(std::uint64_t bits, Amount total) {
  const Real draw = static_cast<Real>(bits) * static_cast<Real>(0x1p-64);
  const auto amount = static_cast<Amount>(draw * static_cast<Real>(total));
  return amount < total ? amount + 1 : total;
}

/// A block draws one token, by the steps of ops/sampling.h.
template <class T>
struct DrawToken {
  using C = ComputeType<T>;
  using Tokens = typename Selector<T>::Tokens;

  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    if (team.member == 0 && !(temperature[team.task] >= 0)) *bad_temperature = 1;
    const std::int64_t source = indices.ReadOr(IndexTypes{}, team.task, team.task);
    std::int64_t token = kNoToken;
    if (source >= 0 && source < sources) {
      token = FromRow(team, logits.At(source, team).template Of<T>(0));
    } else {
      *bad_row = 1;
    }
    if (team.member > 0) return;
    VisitTypeOnDevice(UIntTypes{}, unsigned_like_out, [&](auto element) {
      using Bits = decltype(element);
      out.elements.template As<Bits>()[team.task * out.stride] = static_cast<Bits>(token);
    });
  }

  INFINI_OPS_KERNEL_INLINE std::int64_t FromRow(const Team& team, const RowView<T>& row) const {
    const Largest largest = FindLargest(team, row, ordering);
    if (largest.key > ordering.infinity && nan_logit != nullptr) *nan_logit = 1;
    if (largest.key == -ordering.infinity || largest.key > ordering.infinity) return kNoToken;
    const Real heat = temperature[team.task];
    if (largest.key == ordering.infinity || !(heat > 0) || top_k[team.task] == 1) {
      return largest.position;
    }
    using Steepness = std::common_type_t<Real, C>;
    const Steepness steepness = fmin(kLog2OfE<Steepness> / heat, Steepness{kLargestFinite<C>});
    const Selector<T> selector{row, ordering, row.Load(largest.position)[0],
                               static_cast<C>(steepness), unit};
    const int last = static_cast<int>(row.width) - 1;
    const auto highest = static_cast<typename Selector<T>::Key>(largest.key);
    return Among({highest, 1 - ordering.infinity, 0, last, last}, selector, team.task);
  }

  /// `all` are the tokens above -inf.
  INFINI_OPS_KERNEL_INLINE int Among(const Tokens& all, const Selector<T>& selector,
                                     std::int64_t task) const {
    Tokens kept = all;
    const std::int64_t k = top_k[task];
    bool is_cut = false;
    if (k > 0 && k <= all.last) {
      const auto tally = selector.Count(all, Axis::kKey, Measure::kCount);
      is_cut = static_cast<Amount>(k) < tally.histogram.total();
      if (is_cut) kept = selector.Prefix(all, tally, Measure::kCount, k);
    }

    const Real p = top_p[task];
    if (by_quantile || (p > 0 && p < 1)) {
      const bool needs_whole = is_cut && (joint || by_quantile);
      const Amount whole =
          needs_whole ? selector.Count(all, Axis::kIndex, Measure::kMass).histogram.total() : 0;
      const auto tally = selector.Count(kept, Axis::kKey, Measure::kMass);
      const Amount mass = tally.histogram.total();
      const Real nucleus =
          fmin(static_cast<Real>(mass), p * static_cast<Real>(needs_whole ? whole : mass));
      kept = selector.Prefix(kept, tally, Measure::kMass, Reaching(quantile * nucleus, mass));
      if (by_quantile) return kept.last_tie;
    }

    const auto tally = selector.Count(kept, Axis::kIndex, Measure::kMass);
    const std::uint64_t bits = Philox(seed[task], offset[task] + task * offset_step);
    Amount wanted = Exceeding(bits, tally.histogram.total());
    return selector.Narrow(kept, tally, Axis::kIndex, Measure::kMass, wanted).first;
  }

  RowOperands<1> logits;
  std::int64_t sources;
  AnyVector indices;
  AnyVector out;
  DataType unsigned_like_out;
  Ordering<T> ordering;
  C unit;
  Setting<std::int64_t> top_k;
  Setting<Real> top_p;
  Setting<Real> temperature;
  Setting<std::int64_t> seed;
  Setting<std::int64_t> offset;
  std::uint64_t offset_step;
  bool joint;
  bool by_quantile;
  /// 1 unless `by_quantile`.
  Real quantile;
  ErrorFlag bad_row;
  ErrorFlag bad_temperature;
  /// Null without `check_nan`.
  ErrorFlag nan_logit;
};

/// The largest power of two as the weight of the peak, for which no sum of weights passes 2^62.
double UnitFor(std::int64_t vocabulary) {
  double unit = 0x1p62;
  for (std::int64_t tokens = 1; tokens < vocabulary; tokens *= 2) unit /= 2;
  return unit;
}

template <class T>
void Sample(const SamplingProblem& problem, accelerator::Workspace& workspace) {
  const Tensor& logits = problem.logits;
  const auto flag = [&](Fault fault) { return ErrorFlagFor(fault, workspace.device()); };
  const DrawToken<T> work{RowOperands<1>({&logits}),
                          Extent(logits, 0),
                          AnyVector(problem.indices),
                          AnyVector(problem.out),
                          UnsignedLike(problem.out.dtype()),
                          Ordering<T>(logits.dtype()),
                          static_cast<ComputeType<T>>(UnitFor(Extent(logits, 1))),
                          {problem.top_k, workspace},
                          {problem.top_p, workspace},
                          {problem.temperature, workspace},
                          {problem.seed, workspace},
                          {problem.offset, workspace},
                          problem.offset_step,
                          problem.joint,
                          problem.quantile.has_value(),
                          static_cast<Real>(problem.quantile.value_or(1)),
                          flag(Fault::kSampledRow),
                          flag(Fault::kTemperature),
                          problem.check_nan ? flag(Fault::kNanLogit) : nullptr};
  // A team that is a whole block has the histogram to itself.
  const unsigned size = std::max<unsigned>(TeamSizeFor<T>(Extent(logits, 1)), kWidestWarp);
  LaunchTeams<kRoomyTeam>(work, Extent(problem.out, 0), size, workspace.stream());
}

}  // namespace
}  // namespace sampling

template <>
bool NeedsFloat64(const SamplingProblem& problem) {
  const auto is_float64_on_device = [](const std::optional<Tensor>& tensor) {
    return tensor && tensor->dtype() == DataType::kFloat64 && !sampling::IsOnHost(*tensor);
  };
  return is_float64_on_device(problem.logits) || is_float64_on_device(problem.top_p.tensor) ||
         is_float64_on_device(problem.temperature.tensor);
}

template <>
void Run(const SamplingProblem& problem, const Handle& handle) {
  accelerator::RefuseToCaptureRandomSeed(problem, handle.stream());
  accelerator::Workspace workspace(problem.out.device(), handle);
  VisitType(FloatTypesOfDevice{}, problem.logits.dtype(),
            [&](auto element) { sampling::Sample<decltype(element)>(problem, workspace); });
}

}  // namespace infini::ops::cuda
