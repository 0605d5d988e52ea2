// A row that several tokens choose must be scaled once. So all tokens first claim their rows, and
// the one whose claim stays does the work.

#include "backends/common/workspace.h"
#include "backends/cuda/lookup.cuh"
#include "backends/cuda/ops/embedding/max_norm.h"
#include "backends/cuda/reduce.cuh"

namespace infini::ops::cuda {
namespace {

template <class Scalar>
struct Limit {
  Scalar max_norm;
  Scalar p;
  Scalar epsilon;
};

struct Rows {
  std::int64_t pitch;
  std::int64_t width;
  std::int64_t stride;
};

INFINI_OPS_KERNEL_INLINE float Power(float base, float exponent) { return powf(base, exponent); }
INFINI_OPS_KERNEL_INLINE double Power(double base, double exponent) { return pow(base, exponent); }

/// Only chosen rows have their claims written or read, so `claims` needs no clearing.
__global__ void __launch_bounds__(kBlockThreads) ClaimKernel(Lookup tokens, std::int64_t* claims) {
  for (std::int64_t token = FirstItem(); token < tokens.count; token += GridThreads()) {
    const std::int64_t row = tokens[token].row;
    if (row >= 0) claims[row] = token;
  }
}

/// The whole block calls it. Sizes are taken relative to the largest, so no power overflows, and an
/// infinite p needs no case of its own.
template <class T, class Scalar>
INFINI_OPS_KERNEL_INLINE Scalar NormOf(const Native<T>* row, Rows rows, Scalar p) {
  const auto size_at = [&](std::int64_t i) {
    return DeviceMath<Scalar>::Abs(Widen<T>(row[i * rows.stride]));
  };
  Scalar largest = 0;
  for (std::int64_t i = threadIdx.x; i < rows.width; i += kBlockThreads) {
    largest = Greatest{}(largest, size_at(i));
  }
  largest = BlockReduce(largest, Greatest{});

  Scalar sum = 0;
  for (std::int64_t i = threadIdx.x; i < rows.width; i += kBlockThreads) {
    const Scalar size = size_at(i);
    sum += size == largest ? 1 : Power(size / largest, p);
  }
  sum = BlockReduce(sum, Plus{});
  return sum >= 1 ? largest * Power(sum, 1 / p) : sum;  // Otherwise it is NaN.
}

/// A block for each token. Its threads all take the same branches.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    ScaleKernel(Lookup tokens, const std::int64_t* claims, Rows rows, Limit<ComputeType<T>> limit) {
  for (std::int64_t token = blockIdx.x; token < tokens.count; token += gridDim.x) {
    const std::int64_t index = tokens[token].row;
    if (index < 0 || claims[index] != token) continue;
    Native<T>* row = tokens.table.As<T>() + index * rows.pitch;
    const auto norm = NormOf<T>(row, rows, limit.p);
    if (!(norm > limit.max_norm)) continue;
    const auto scale = limit.max_norm / (norm + limit.epsilon);
    for (std::int64_t i = threadIdx.x; i < rows.width; i += kBlockThreads) {
      row[i * rows.stride] = Narrow<T>(Widen<T>(row[i * rows.stride]) * scale);
    }
  }
}

}  // namespace

void LimitNorms(const EmbeddingProblem& problem, const Handle& handle) {
  const Tensor& weight = problem.weight;
  const Tensor& indices = problem.indices;
  accelerator::Workspace workspace(weight.device(), handle);
  auto* claims = workspace.TakeTensor({weight.size(0)}, DataType::kInt64).data_as<std::int64_t>();
  const Tensor row_start = BroadcastTo(weight.View({}, {}), indices.shape());
  const Lookup tokens =
      Lookup::Of(indices, row_start, indices,
                 {Extent(weight, 0), ErrorFlagFor(Fault::kToken, weight.device())});
  Launch(ClaimKernel, DivideRoundingUp(tokens.count, kBlockThreads), handle.stream(), tokens,
         claims);

  const Rows rows{weight.stride(0), Extent(weight, 1), weight.stride(1)};
  VisitType(FloatTypesOfDevice{}, weight.dtype(), [&](auto element) {
    using T = decltype(element);
    using Scalar = ComputeType<T>;
    const Limit<Scalar> limit{static_cast<Scalar>(*problem.max_norm),
                              static_cast<Scalar>(problem.norm_type),
                              static_cast<Scalar>(EmbeddingProblem::kNormEpsilon)};
    Launch(ScaleKernel<T>, tokens.count, handle.stream(), tokens, claims, rows, limit);
  });
}

}  // namespace infini::ops::cuda
