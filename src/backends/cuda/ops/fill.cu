#include <cstring>

#include "backends/common/runtime.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/fill.h"

namespace infini::ops::cuda {
namespace {

template <class T>
struct Constant {
  T value;
  __device__ T operator()() const { return value; }
};

}  // namespace

template <>
bool NeedsFloat64(const FillProblem& problem) {
  return problem.value && !problem.IsValueOnHost() &&
         ConvertsFloat64(problem.value->dtype(), problem.out.dtype());
}

template <>
void Run(const FillProblem& problem, const Handle& handle) {
  const Tensor& out = problem.out;
  const accelerator::DeviceScope scope(out.device().index());
  if (problem.value && !problem.IsValueOnHost()) {
    return Convert(BroadcastTo(problem.value->View({}, {}), out.shape()), out, handle.stream());
  }
  const std::uint64_t bytes = problem.ReadElement();
  VisitType(UIntTypes{}, UnsignedLike(out.dtype()), [&](auto element) {
    using T = decltype(element);
    std::memcpy(&element, &bytes, sizeof(element));
    Map<T, T>(Constant<T>{element}, handle.stream(), out);
  });
}

}  // namespace infini::ops::cuda
