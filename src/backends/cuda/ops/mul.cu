#include "backends/common/runtime.h"
#include "backends/cuda/affine.h"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/mul.h"

namespace infini::ops::cuda {
namespace {

struct Product {
  template <class T>
  __device__ T operator()(T input, T other) const {
    if constexpr (std::is_integral_v<T>) {
      // As unsigned, since a 16-bit product would overflow the int that it is promoted to.
      return static_cast<T>(1U * input * other);
    } else {
      return input * other;
    }
  }
};

}  // namespace

template <>
bool NeedsFloat64(const MulProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const MulProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  if (problem.scalar) {
    return MapAffine(problem.input, {*problem.scalar}, problem.out, handle.stream());
  }
  const auto multiply = [&](auto element) {
    using T = decltype(element);
    Map<T, T>(Product{}, handle.stream(), problem.out, problem.input, problem.other);
  };
  const DataType dtype = problem.out.dtype();
  if (AllFloatTypes::Contains(dtype)) return VisitType(FloatTypesOfDevice{}, dtype, multiply);
  VisitType(UIntTypes{}, UnsignedLike(dtype), multiply);
}

}  // namespace infini::ops::cuda
