#include "ops/mul.h"

#include "backends/cpu/simd/map.h"

namespace infini::ops::cpu {

template <>
void Run<kIsa>(const MulProblem& problem) {
  const auto multiply = [&]<class T>(T) {
    Map<T>([](const auto& input, const auto& other) { return input * other; }, grain::kArithmetic,
           problem.out, problem.input, problem.other);
  };
  const DataType dtype = problem.out.dtype();
  if (AllFloatTypes::Contains(dtype)) return VisitType(AllFloatTypes{}, dtype, multiply);
  VisitType(UIntTypes{}, UnsignedLike(dtype), multiply);
}

}  // namespace infini::ops::cpu
