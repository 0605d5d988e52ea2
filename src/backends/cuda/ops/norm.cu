#include <cmath>
#include <cstring>
#include <limits>

#include "backends/common/runtime.h"
#include "backends/cuda/any_vector.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/row_share.cuh"
#include "ops/norm.h"

namespace infini::ops::cuda {
namespace {

template <class C>
inline constexpr C kLeastNormal = std::numeric_limits<C>::min();

/// The normal power of two that brings `size` nearest to [1, 2). Multiplying by it is exact.
template <class C>
INFINI_OPS_KERNEL_INLINE C InverseMagnitude(C size) {
  using Bits = std::conditional_t<sizeof(C) == 4, std::int32_t, std::int64_t>;
  constexpr int kFractionBits = std::numeric_limits<C>::digits - 1;
  constexpr Bits kBias = std::numeric_limits<C>::max_exponent - 1;
  Bits bits;
  memcpy(&bits, &size, sizeof(C));
  const Bits exponent = 2 * kBias - (bits >> kFractionBits & (2 * kBias + 1));
  bits = (exponent < 1 ? 1 : exponent) << kFractionBits;
  memcpy(&size, &bits, sizeof(C));
  return size;
}

/// A weight or a bias, for rows of `T`.
template <class T, bool kInPacks>
struct PerColumn {
  using C = ComputeType<T>;
  static constexpr int kLanes = Pack<T>::kLanes;
  struct Values {
    C lanes[kLanes];
  };

  PerColumn(const std::optional<Tensor>& tensor, DataType of_rows)
      : vector(tensor), needs_converting(tensor && tensor->dtype() != of_rows) {}

  /// All padding if the tensor is absent or needs converting.
  INFINI_OPS_KERNEL_INLINE RowView<T, kInPacks> Row(C if_absent) const {
    return {static_cast<typename RowView<T>::Bits*>(vector.elements.data), vector.stride,
            needs_converting ? 0 : vector.size, Pack<T>::Round(if_absent)};
  }

  /// `loaded` is the pack of `Row` at that column.
  INFINI_OPS_KERNEL_INLINE Values At(std::int64_t column, const Pack<T>& loaded) const {
    if (!kInPacks && needs_converting) return Convert(vector, column);
    Values values;
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) values.lanes[lane] = loaded[lane];
    return values;
  }

  INFINI_OPS_KERNEL_CALL static Values Convert(AnyVector vector, std::int64_t column) {
    Values values;
    // Models that mix dtypes have float32 weights and 16-bit rows.
    if constexpr (kIsHalf<T>) {
      if (vector.elements.dtype == DataType::kFloat32) {
        const RowView<float> row{static_cast<std::uint32_t*>(vector.elements.data), vector.stride,
                                 vector.size};
        const Pack<float> halves[] = {row.Load(column), row.Load(column + 4)};
#pragma unroll
        for (int lane = 0; lane < kLanes; ++lane) values.lanes[lane] = halves[lane / 4][lane % 4];
        return values;
      }
    }
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      values.lanes[lane] = vector.ReadOr(FloatTypesOfDevice{}, column + lane, C{0});
    }
    return values;
  }

  AnyVector vector;
  bool needs_converting;
};

/// With `kInPacks`, every tensor consists of aligned packs of `T`.
template <class T, bool kInPacks>
struct NormOfRow {
  using C = ComputeType<T>;
  using Math = DeviceMath<C>;
  using Pack = cuda::Pack<T>;
  using Row = RowView<T, kInPacks>;
  // The paths for other layouts and dtypes need the rest of the registers.
  static constexpr int kHeld = kInPacks ? kHeldPacks<T> : kHeldPacks<T> / 2;
  using Share = RowShare<T, kHeld>;
  enum Operand { kOut, kInput, kAddend, kSum };

  /// A value less the row's mean, in units of its largest: so no sum overflows or vanishes.
  struct Deviation {
    C factor;
    C mean = 0;
    /// What rounding left out of the mean, and all that would be left of a constant row.
    C rest_of_mean = 0;

    INFINI_OPS_KERNEL_INLINE C operator()(C value) const {
      return Math::Fma(value, factor, -mean) - rest_of_mean;
    }
  };

  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const auto rows = operands.At(team.task, team);
    const Row again = rows.template Of<T, kInPacks>(kSum);
    const Row out = rows.template Of<T, kInPacks>(kOut);
    Share x(team, kInPacks ? 0 : out.AlignedStart(), rows.width);
    const auto load = [&] {
      x.Load(rows.template Of<T, kInPacks>(kInput), x.packs);
      if (has_residual) AddResidual(x, rows.template Of<T, kInPacks>(kAddend), again);
    };
    C peak = root_of_eps;
    x.Sweep(load,
            [&] { x.ForEachValue([&](C value) { peak = Greatest{}(peak, Math::Abs(value)); }); });
    Deviation deviation{InverseMagnitude(team.Reduce(peak, Greatest{}))};
    if (centered) {
      deviation.mean = Average</*kOfSquares=*/false>(team, x, again, deviation);
      deviation.rest_of_mean = Average</*kOfSquares=*/false>(team, x, again, deviation);
    }
    const C variance = Average</*kOfSquares=*/true>(team, x, again, deviation);
    // An eps above 0 stays so, for a constant row of huge values.
    const C scaled_eps =
        Greatest{}(eps * deviation.factor * deviation.factor, eps > 0 ? kLeastNormal<C> : 0);
    const C scale = 1 / sqrt(variance + scaled_eps);

    x.Sweep(again, [&] {
      typename Share::Packs weights;
      x.Load(weight.Row(1), weights);
      x.ForEachPack([&](int i, std::int64_t column) {
        auto values = weight.At(column, weights[i]);
#pragma unroll
        for (int lane = 0; lane < Pack::kLanes; ++lane) {
          values.lanes[lane] *= deviation(x.packs[i][lane]) * scale;
        }
        if (bias.vector.size > 0) {
          const auto biases = bias.At(column, bias.Row(0).Load(column));
#pragma unroll
          for (int lane = 0; lane < Pack::kLanes; ++lane) values.lanes[lane] += biases.lanes[lane];
        }
        out.Store(column, Pack::Of([&](int lane) { return Pack::Round(values.lanes[lane]); }));
      });
    });
  }

  INFINI_OPS_KERNEL_INLINE static void AddResidual(Share& x, const Row& addend, const Row& sum) {
    typename Share::Packs addends;
    x.Load(addend, addends);
    x.ForEachPack([&](int i, std::int64_t column) {
      x.packs[i] =
          Pack::Of([&](int lane) { return Pack::Round(x.packs[i][lane] + addends[i][lane]); });
      sum.Store(column, x.packs[i]);
    });
  }

  template <bool kOfSquares>
  INFINI_OPS_KERNEL_INLINE C Average(const Team& team, Share& x, const Row& row,
                                     Deviation deviation) const {
    CompensatedSum<C> sum;
    x.Sweep(row, [&] {
      C of_tile = 0;
      x.ForEachPack([&](int i, std::int64_t column) {
        const int lanes = row.LanesFrom(column);
#pragma unroll
        for (int lane = 0; lane < Pack::kLanes; ++lane) {
          const bool is_in_row = lane < lanes && (kInPacks || column + lane >= 0);
          const C term = is_in_row ? deviation(x.packs[i][lane]) : 0;
          of_tile = kOfSquares ? Math::Fma(term, term, of_tile) : of_tile + term;
        }
      });
      sum.Add(of_tile);
    });
    return sum.OverTeam(team) / width;
  }

  /// Without a residual, the addend and the sum are the input.
  RowOperands<4> operands;
  PerColumn<T, kInPacks> weight;
  PerColumn<T, kInPacks> bias;
  C width;
  C eps;
  C root_of_eps;
  bool has_residual;
  bool centered;
};

template <class T, bool kInPacks>
void LaunchNorm(const NormProblem& problem, const RowOperands<4>::Tensors& rows, void* stream) {
  const Tensor& out = problem.out;
  const NormOfRow<T, kInPacks> work{RowOperands<4>(rows),
                                    {problem.weight, out.dtype()},
                                    {problem.bias, out.dtype()},
                                    static_cast<ComputeType<T>>(out.size(-1)),
                                    static_cast<ComputeType<T>>(problem.eps),
                                    static_cast<ComputeType<T>>(std::sqrt(problem.eps)),
                                    problem.residual.has_value(),
                                    problem.centered};
  LaunchTeams<kInPacks ? kLargestTeam : kRoomyTeam>(
      work, RowCount(out), TeamSizeFor<T>(AlignedWidth<T>(out), work.kHeld), stream);
}

}  // namespace

template <>
bool NeedsFloat64(const NormProblem& problem) {
  const auto is_float64 = [](const std::optional<Tensor>& tensor) {
    return tensor && tensor->dtype() == DataType::kFloat64;
  };
  return is_float64(problem.out) || is_float64(problem.weight) || is_float64(problem.bias);
}

template <>
void Run(const NormProblem& problem, const Handle& handle) {
  const Tensor& out = problem.out;
  const auto& residual = problem.residual;
  const accelerator::DeviceScope scope(out.device().index());
  const RowOperands<4>::Tensors rows{&out, &problem.input,
                                     residual ? &residual->addend : &problem.input,
                                     residual ? &residual->sum : &problem.input};
  VisitType(FloatTypesOfDevice{}, out.dtype(), [&](auto element) {
    using T = decltype(element);
    if constexpr (!std::is_same_v<T, double>) {
      const auto is_in_packs = [&](const Tensor* tensor) {
        return tensor->dtype() == out.dtype() && ConsistsOfPacks(*tensor, Pack<T>::kLanes);
      };
      if (std::all_of(rows.begin(), rows.end(), is_in_packs) &&
          (!problem.weight || is_in_packs(&*problem.weight)) &&
          (!problem.bias || is_in_packs(&*problem.bias))) {
        return LaunchNorm<T, true>(problem, rows, handle.stream());
      }
    }
    LaunchNorm<T, false>(problem, rows, handle.stream());
  });
}

}  // namespace infini::ops::cuda
