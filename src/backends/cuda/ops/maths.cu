#include "backends/common/runtime.h"
#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/maths_math.h"

namespace infini::ops::cuda {
namespace {

/// One copy serves every function, dtype and layout. All threads take the same branch.
template <class T>
__device__ __attribute__((noinline)) T OfFloat(MathsFunction function, T x) {
  return maths::OfFloat(function, x);
}

struct OfElement {
  MathsFunction function;

  template <class T>
  __device__ T operator()(T x) const {
    return OfFloat(function, x);
  }
};

using Integers = decltype(detail::Both(IntTypes{}, UIntTypes{}));

/// Integers are too rare to be worth a kernel for each dtype and layout.
__global__ void __launch_bounds__(kBlockThreads)
    IntegerKernel(AnyElements out, AnyElements input, std::int64_t count, OnIntegers function,
                  StridedGeometry<2, 1> geometry) {
  for (std::int64_t i = FirstItem(); i < count; i += GridThreads()) {
    std::int64_t offsets[2];
    geometry.Locate(i, offsets);
    VisitTypeOnDevice(Integers{}, out.dtype, [&](auto element) {
      using T = decltype(element);
      out.As<T>()[offsets[0]] = maths::OfInteger(function, input.As<T>()[offsets[1]]);
    });
  }
}

}  // namespace

template <>
bool NeedsFloat64(const MathsProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const MathsProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  const Tensor& out = problem.out;
  if (!AllFloatTypes::Contains(out.dtype())) {
    const auto count = static_cast<std::int64_t>(out.numel());
    return Launch(IntegerKernel, DivideRoundingUp(count, kBlockThreads), handle.stream(),
                  AnyElements(out), AnyElements(problem.input), count, problem.on_integers,
                  StridedGeometry<2, 1>({&out, &problem.input}));
  }
  VisitType(FloatTypesOfDevice{}, out.dtype(), [&](auto element) {
    using T = decltype(element);
    Map<T, T>(OfElement{problem.function}, handle.stream(), out, problem.input);
  });
}

}  // namespace infini::ops::cuda
