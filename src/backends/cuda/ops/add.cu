#include "backends/common/runtime.h"
#include "backends/cuda/affine.h"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/add.h"

namespace infini::ops::cuda {
namespace {

template <class T>
struct ScaledSum {
  T alpha;

  __device__ T operator()(T input, T other) const {
    if constexpr (std::is_integral_v<T>) {
      // As unsigned, since a 16-bit product would overflow the int that it is promoted to.
      return static_cast<T>(input + 1U * alpha * other);
    } else {
      return DeviceMath<T>::Fma(alpha, other, input);
    }
  }
};

}  // namespace

template <>
bool NeedsFloat64(const AddProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const AddProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  if (problem.scalar) {
    return MapAffine(problem.input, problem.With(*problem.scalar), problem.out, handle.stream());
  }
  const auto add = [&](auto element) {
    using T = decltype(element);
    using Compute = ComputeType<T>;
    const ScaledSum<Compute> sum{std::is_integral_v<T> ? static_cast<Compute>(problem.integer_alpha)
                                                       : static_cast<Compute>(problem.alpha)};
    Map<T, T>(sum, handle.stream(), problem.out, problem.input, problem.other);
  };
  const DataType dtype = problem.out.dtype();
  if (AllFloatTypes::Contains(dtype)) return VisitType(FloatTypesOfDevice{}, dtype, add);
  VisitType(UIntTypes{}, UnsignedLike(dtype), add);
}

}  // namespace infini::ops::cuda
