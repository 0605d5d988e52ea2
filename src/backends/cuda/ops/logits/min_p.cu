#include "backends/cuda/ops/logits/shared.cuh"

namespace infini::ops::cuda {
namespace {

struct GreatestOrNan {
  template <class C>
  INFINI_OPS_KERNEL_INLINE C operator()(C a, C b) const {
    return a > b || isnan(a) ? a : b;
  }
};

template <class C>
struct CutRow {
  using Types = std::conditional_t<std::is_same_v<C, float>, ModelTypes, FloatTypesOfDevice>;

  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const std::int64_t row = team.task;
    const std::int64_t width = team.is_spare ? 0 : logits.width();
    C peak = -kPositiveInfinity<C>;
    for (std::int64_t at = team.member; at < width; at += team.size) {
      peak = GreatestOrNan{}(peak, logits.Read<C>(Types{}, row, at));
    }
    peak = team.Reduce(peak, GreatestOrNan{});
    if (!IsMinP(min_p[row]) || !IsTemperature(temperature[row])) {
      *bad_setting = 1;
      return;
    }

    // No logit lies between the exact bound and its rounding. Whatever is NaN here bans nothing.
    const Real reach = temperature[row] * -log(min_p[row]);
    const auto bound = static_cast<C>(peak - reach);
    const bool bans_bound = peak - static_cast<Real>(bound) > reach;
    for (std::int64_t at = team.member; at < width; at += team.size) {
      const C logit = logits.Read<C>(Types{}, row, at);
      if (logit < bound || (logit == bound && bans_bound)) {
        logits.Write(Types{}, row, at, -kPositiveInfinity<C>);
      }
    }
  }

  AnyMatrix logits;
  RealSetting min_p;
  RealSetting temperature;
  ErrorFlag bad_setting;
};

}  // namespace

template <>
bool NeedsFloat64(const MinPProblem& problem) {
  return AnyIsFloat64(problem.logits, problem.min_p.tensor, problem.temperature.tensor);
}

template <>
void Run(const MinPProblem& problem, const Handle& handle) {
  const Tensor& logits = problem.logits;
  accelerator::Workspace workspace(logits.device(), handle);
  VisitType(FloatTypesOfDevice{}, logits.dtype(), [&](auto element) {
    const CutRow<ComputeType<decltype(element)>> work{
        AnyMatrix(logits),
        {problem.min_p, workspace},
        {problem.temperature, workspace},
        ErrorFlagFor(Fault::kLogitSetting, logits.device())};
    LaunchTeams(work, Extent(logits, 0), TeamSizeOfAtLeast(Extent(logits, 1) / 4), handle.stream());
  });
}

}  // namespace infini::ops::cuda
