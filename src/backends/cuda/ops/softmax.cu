#include <algorithm>
#include <limits>

#include "backends/common/runtime.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/row_share.cuh"
#include "ops/softmax.h"

namespace infini::ops::cuda {
namespace {

template <class In, class Out>
struct SoftmaxOfRow {
  using C = ComputeType<In>;
  static constexpr int kLanes = Pack<In>::kLanes;

  INFINI_OPS_KERNEL_INLINE C Exp(C x) const { return DeviceMath<C>::Exp2(x * to_power_of_two); }

  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const auto rows = operands.At(team.task, team);
    const RowView<Out> out = rows.template Of<Out>(0);
    RowView<In> input = rows.template Of<In>(1);
    input.padding = Pack<In>::Round(-kPositiveInfinity<C>);
    if (hidden_in_first_row > 0 && !team.is_spare) {
      std::int64_t row = team.task;
      input.width -= hidden_in_first_row - height.Split(row);
    }

    RowShare<In> x(team, out.AlignedStart(kLanes), out.width);
    // Finite, so that a thread with nothing but -inf has a sum of 0, and not NaN.
    C own_peak = -kLargestFinite<C>;
    CompensatedSum<C> sum;
    x.Sweep(input, [&] {
      const C old_peak = own_peak;
      x.ForEachValue([&](C value) { own_peak = Greatest{}(own_peak, value); });
      C of_tile = 0;
      x.ForEachValue([&](C value) { of_tile += Exp(value - own_peak); });
      sum.Scale(Exp(old_peak - own_peak));
      sum.Add(of_tile);
    });
    const C peak = team.Reduce(own_peak, Greatest{});
    sum.Scale(Exp(own_peak - peak));
    const C scale = 1 / sum.OverTeam(team);

    x.Sweep(input, [&] {
      x.ForEachPack([&](int i, std::int64_t column) {
        const int visible = input.LanesFrom(column);
#pragma unroll
        for (int part = 0; part < kLanes; part += Pack<Out>::kLanes) {
          out.Store(column + part, Pack<Out>::Of([&](int lane) {
                      const C share = Exp(x.packs[i][part + lane] - peak) * scale;
                      return Pack<Out>::Round(part + lane < visible ? share : 0);
                    }));
        }
      });
    });
  }

  RowOperands<2> operands;
  // Of a causal mask, which hides one column fewer in each further row of a matrix.
  std::int64_t hidden_in_first_row;
  Divisor height;
  C to_power_of_two;
};

template <class In, class Out>
void LaunchSoftmax(const SoftmaxProblem& problem, void* stream) {
  const std::int64_t height = problem.causal ? Extent(problem.out, -2) : 1;
  using Limits = std::numeric_limits<ComputeType<In>>;
  // Neither 0 nor infinity, whose products with the gaps would be NaN.
  const auto factor = static_cast<ComputeType<In>>(
      std::clamp<double>(problem.scale * kLog2OfE<double>, Limits::min(), Limits::max()));
  const SoftmaxOfRow<In, Out> work{RowOperands<2>({&problem.out, &problem.input}), height - 1,
                                   Divisor(height), factor};
  LaunchTeams(work, RowCount(problem.out), TeamSizeFor<In>(problem.out), stream);
}

}  // namespace

template <>
bool NeedsFloat64(const SoftmaxProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const SoftmaxProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  if (problem.scale <= 0) {
    const bool negates = problem.scale < 0;
    ScaledCopy(negates ? -1 : 0, problem.input, problem.out, handle.stream());
    return Run(
        SoftmaxProblem{problem.out, problem.out, problem.causal, negates ? -problem.scale : 1},
        handle);
  }
  VisitType(FloatTypesOfDevice{}, problem.input.dtype(), [&](auto element) {
    using T = decltype(element);
    if (problem.out.dtype() == problem.input.dtype()) {
      LaunchSoftmax<T, T>(problem, handle.stream());
    } else {
      LaunchSoftmax<T, ComputeType<T>>(problem, handle.stream());
    }
  });
}

}  // namespace infini::ops::cuda
