#include "ops/mul.h"

#include "backends/cpu/simd/map.h"

namespace infini::ops::cpu {
namespace {

// About two microseconds of work, the cost of starting the threads.
constexpr std::int64_t kElementsPerThread = 16384;

}  // namespace

template <>
void Run<kIsa>(const MulProblem& problem) {
  const auto multiply = [&]<class T>(T) {
    Map<T>([](const auto& input, const auto& other) { return input * other; }, kElementsPerThread,
           problem.out, problem.input, problem.other);
  };
  const DataType dtype = problem.out.dtype();
  if (AllFloatTypes::Contains(dtype)) return VisitType(AllFloatTypes{}, dtype, multiply);
  VisitType(UIntTypes{}, UnsignedLike(dtype), multiply);
}

}  // namespace infini::ops::cpu
