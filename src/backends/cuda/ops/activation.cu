#include "backends/common/workspace.h"
#include "backends/cuda/activate.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/elementwise.cuh"
#include "backends/cuda/operators.h"
#include "ops/activation.h"

namespace infini::ops::cuda {
namespace {

struct IntegerRelu {
  template <class T>
  __device__ T operator()(T x) const {
    return ScalarMath<T>::PositivePart(x);
  }
};

void ActivateAnyDtype(Activation activation, const Tensor& input, const Tensor& out, void* stream) {
  if (AllFloatTypes::Contains(out.dtype())) return Activate(activation, input, out, stream);
  if (UIntTypes::Contains(out.dtype())) return Convert(input, out, stream);
  VisitType(IntTypes{}, out.dtype(), [&](auto element) {
    Map<decltype(element), decltype(element)>(IntegerRelu{}, stream, out, input);
  });
}

}  // namespace

template <>
bool NeedsFloat64(const ActivationProblem& problem) {
  return problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const ActivationProblem& problem, const Handle& handle) {
  const Tensor& input = problem.input;
  const Tensor& out = problem.out;
  if (problem.NeedsCopyOfInput()) {
    accelerator::Workspace workspace(out.device(), handle);
    const Tensor copy = workspace.TakeTensor(input.shape(), input.dtype());
    accelerator::Copy(input, copy, workspace);
    return ActivateAnyDtype(problem.activation, copy, out, handle.stream());
  }
  const accelerator::DeviceScope scope(out.device().index());
  ActivateAnyDtype(problem.activation, input, out, handle.stream());
}

}  // namespace infini::ops::cuda
