#include "backends/common/runtime.h"
#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/pack.cuh"
#include "ops/maths_math.h"

namespace infini::ops::cuda {
namespace {

using Numbers = decltype(detail::Both(FloatTypesOfDevice{}, detail::Both(IntTypes{}, UIntTypes{})));

/// Blocks on a multiprocessor. Left to itself, the compiler spills registers around the calls.
constexpr int kLeastResidentBlocks = 4;

/// One copy serves every function, dtype and layout. All threads take the same branch.
template <class T>
__device__ __attribute__((noinline)) T OfFloat(MathsFunction function, T x) {
  return maths::OfFloat(function, x);
}

/// For contiguous floats in whole, aligned packs.
template <class T>
__global__ void __launch_bounds__(kBlockThreads, kLeastResidentBlocks)
    PacksKernel(Native<T>* out, const Native<T>* input, std::int64_t count,
                MathsFunction function) {
  constexpr int kWidth = kPackWidth<T>;
  for (std::int64_t at = FirstItem() * kWidth; at < count; at += GridThreads() * kWidth) {
    StorePack<T, kWidth>(
        out + at, [&](ComputeType<T> x) { return OfFloat(function, x); },
        LoadPack<T, kWidth>(input + at, false));
  }
}

/// For the rest, which is too rare to be worth a kernel for each dtype.
__global__ void __launch_bounds__(kBlockThreads, kLeastResidentBlocks)
    ElementsKernel(AnyElements out, AnyElements input, std::int64_t count, MathsFunction function,
                   OnIntegers on_integers, StridedGeometry<2, 1> geometry) {
  for (std::int64_t i = FirstItem(); i < count; i += GridThreads()) {
    std::int64_t offsets[2];
    geometry.Locate(i, offsets);
    VisitTypeOnDevice(Numbers{}, out.dtype, [&](auto element) {
      using T = decltype(element);
      const ComputeType<T> x = Widen<T>(input.As<T>()[offsets[1]]);
      if constexpr (std::is_integral_v<T>) {
        out.As<T>()[offsets[0]] = maths::OfInteger(on_integers, x);
      } else {
        out.As<T>()[offsets[0]] = Narrow<T>(OfFloat(function, x));
      }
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
  const Tensor& input = problem.input;
  const auto count = static_cast<std::int64_t>(out.numel());
  const auto width = static_cast<int>(kPackWidth<char> / out.element_size());
  if (ModelTypes::Contains(out.dtype()) && out.ndim() == 1 && ConsistsOfPacks(out, width) &&
      ConsistsOfPacks(input, width)) {
    return VisitType(ModelTypes{}, out.dtype(), [&](auto element) {
      using T = decltype(element);
      Launch(PacksKernel<T>, DivideRoundingUp(count / width, kBlockThreads), handle.stream(),
             out.data_as<Native<T>>(), input.data_as<Native<T>>(), count, problem.function);
    });
  }
  Launch(ElementsKernel, DivideRoundingUp(count, kBlockThreads), handle.stream(), AnyElements(out),
         AnyElements(input), count, problem.function, problem.on_integers,
         StridedGeometry<2, 1>({&out, &input}));
}

}  // namespace infini::ops::cuda
