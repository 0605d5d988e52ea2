#include "backends/common/runtime.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/row_share.cuh"
#include "ops/log_softmax.h"

namespace infini::ops::cuda {
namespace {

template <class In, class Out>
struct LogSoftmaxOfRow {
  using C = ComputeType<In>;
  static constexpr int kLanes = Pack<In>::kLanes;

  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const auto rows = operands.At(team.task, team);
    const RowView<Out> out = rows.template Of<Out>(0);
    RowView<In> input = rows.template Of<In>(1);
    input.padding = Pack<In>::Round(-kPositiveInfinity<C>);
    // From column 0, so that a row's sum doesn't depend on where the row lies.
    RowShare<In> x(team, 0, out.width);

    C peak = -kPositiveInfinity<C>;
    x.Sweep(input, [&] { x.ForEachValue([&](C value) { peak = Greatest{}(peak, value); }); });
    peak = team.Reduce(peak, Greatest{});

    // A peak that is not finite makes it NaN.
    CompensatedSum<C> sum;
    x.Sweep(input, [&] {
      C of_tile = 0;
      x.ForEachValue([&](C value) { of_tile += DeviceMath<C>::Exp(value - peak); });
      sum.Add(of_tile);
    });
    const C log_sum = log(sum.OverTeam(team));

    x.Sweep(input, [&] {
      x.ForEachPack([&](int i, std::int64_t column) {
#pragma unroll
        for (int part = 0; part < kLanes; part += Pack<Out>::kLanes) {
          out.Store(column + part, Pack<Out>::Of([&](int lane) {
                      return Pack<Out>::Round(x.packs[i][part + lane] - peak - log_sum);
                    }));
        }
      });
    });
  }

  RowOperands<2> operands;
};

template <class In, class Out>
void LaunchLogSoftmax(const LogSoftmaxProblem& problem, void* stream) {
  LaunchTeams<kRoomyTeam>(LogSoftmaxOfRow<In, Out>{RowOperands<2>({&problem.out, &problem.input})},
                          RowCount(problem.out), TeamSizeFor<In>(Extent(problem.out, -1)), stream);
}

}  // namespace

template <>
bool NeedsFloat64(const LogSoftmaxProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const LogSoftmaxProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  VisitType(FloatTypesOfDevice{}, problem.input.dtype(), [&](auto element) {
    using T = decltype(element);
    if (problem.out.dtype() == problem.input.dtype()) {
      LaunchLogSoftmax<T, T>(problem, handle.stream());
    } else {
      LaunchLogSoftmax<T, ComputeType<T>>(problem, handle.stream());
    }
  });
}

}  // namespace infini::ops::cuda
