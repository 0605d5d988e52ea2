#include "ops/add.h"

#include "backends/cpu/float_mode.h"
#include "backends/cpu/simd/affine.h"
#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"

namespace infini::ops::cpu {
namespace {

template <class T>
void AddFloats(const AddProblem& problem) {
  using Math = BundleMath<ComputeType<T>>;
  const auto add = [alpha = problem.alpha](const auto& input, const auto& other) {
    return Math::Fma(Math::Splat(static_cast<ComputeType<T>>(alpha)), other, input);
  };
  Map<T>(add, grain::kArithmetic, problem.out, problem.input, problem.other);
}

template <class T>
void AddIntegers(const AddProblem& problem) {
  const auto alpha = static_cast<T>(problem.integer_alpha);
  const auto map = [&](const auto& function) {
    Map<T>(function, grain::kArithmetic, problem.out, problem.input, problem.other);
  };
  // Vectors of 8-bit and 64-bit integers multiply slowly.
  if (alpha == 1) return map([](Bundle<T> input, Bundle<T> other) { return input + other; });
  map([alpha](Bundle<T> input, Bundle<T> other) { return input + other * alpha; });
}

}  // namespace

template <>
void Run<kIsa>(const AddProblem& problem) {
  if (problem.scalar) {
    const IeeeFloatMode mode;
    return MapAffine(problem.input, problem.With(*problem.scalar), problem.out);
  }
  const DataType dtype = problem.out.dtype();
  if (AllFloatTypes::Contains(dtype)) {
    VisitType(AllFloatTypes{}, dtype, [&]<class T>(T) { AddFloats<T>(problem); });
  } else {
    VisitType(UIntTypes{}, UnsignedLike(dtype), [&]<class T>(T) { AddIntegers<T>(problem); });
  }
}

}  // namespace infini::ops::cpu
