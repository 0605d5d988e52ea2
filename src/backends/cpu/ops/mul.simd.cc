#include "ops/mul.h"

#include "backends/cpu/float_mode.h"
#include "backends/cpu/simd/affine.h"
#include "backends/cpu/simd/map.h"

namespace infini::ops::cpu {

template <>
void Run<kIsa>(const MulProblem& problem) {
  if (problem.scalar) {
    const IeeeFloatMode mode;
    return MapAffine(problem.input, {*problem.scalar}, problem.out);
  }
  const auto multiply = [&]<class T>(T) {
    Map<T>([](const auto& input, const auto& other) { return input * other; }, grain::kArithmetic,
           problem.out, problem.input, problem.other);
  };
  const DataType dtype = problem.out.dtype();
  if (AllFloatTypes::Contains(dtype)) return VisitType(AllFloatTypes{}, dtype, multiply);
  VisitType(UIntTypes{}, UnsignedLike(dtype), multiply);
}

}  // namespace infini::ops::cpu
