#include "backends/common/runtime.h"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/gelu.h"
#include "ops/gelu_math.h"

namespace infini::ops::cuda {
namespace {

template <GeluForm kForm>
struct GeluFunction {
  template <class T>
  __device__ T operator()(T x) const {
    return GeluOf<kForm, DeviceMath<T>>(x);
  }
};

}  // namespace

template <>
bool NeedsFloat64(const GeluProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const GeluProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  VisitType(FloatTypesOfDevice{}, problem.out.dtype(), [&](auto element) {
    using T = decltype(element);
    if (problem.form == GeluForm::kExact) {
      Map<T, T>(GeluFunction<GeluForm::kExact>{}, handle.stream(), problem.out, problem.input);
    } else {
      Map<T, T>(GeluFunction<GeluForm::kTanh>{}, handle.stream(), problem.out, problem.input);
    }
  });
}

}  // namespace infini::ops::cuda
