#include "ops/mul.h"

#include "backends/cpu/simd/affine.h"
#include "backends/cpu/simd/map.h"

namespace infini::ops::cpu {
namespace {

void MultiplyByScalar(const MulProblem& problem, const ScalarOperand& scalar) {
  if (AllFloatTypes::Contains(problem.out.dtype())) {
    // Adding -0 changes nothing, not even -0.
    MapAffine(problem.input, scalar.value, -0.0, problem.out);
  } else {
    MapIntegerAffine(problem.input, scalar.wrapped, 0, problem.out);
  }
}

}  // namespace

template <>
void Run<kIsa>(const MulProblem& problem) {
  if (problem.scalar) return MultiplyByScalar(problem, *problem.scalar);
  const auto multiply = [&]<class T>(T) {
    Map<T>([](const auto& input, const auto& other) { return input * other; }, grain::kArithmetic,
           problem.out, problem.input, problem.other);
  };
  const DataType dtype = problem.out.dtype();
  if (AllFloatTypes::Contains(dtype)) return VisitType(AllFloatTypes{}, dtype, multiply);
  VisitType(UIntTypes{}, UnsignedLike(dtype), multiply);
}

}  // namespace infini::ops::cpu
