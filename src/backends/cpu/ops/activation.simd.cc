#include "ops/activation.h"

#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/activate.h"
#include "core/layout.h"

namespace infini::ops::cpu {
namespace {

Tensor CopyInScratch(const Tensor& tensor) {
  void* memory = ThreadScratch(static_cast<std::int64_t>(tensor.numel()) * ElementBytes(tensor));
  const Tensor copy(memory, tensor.shape(), tensor.dtype());
  CopyTensor(tensor, copy);
  return copy;
}

}  // namespace

template <>
void Run<kIsa>(const ActivationProblem& problem) {
  using enum Activation;
  const Tensor input = problem.NeedsCopyOfInput() ? CopyInScratch(problem.input) : problem.input;
  const Tensor& out = problem.out;
  if (UIntTypes::Contains(out.dtype())) return CopyTensor(input, out);
  if (IntTypes::Contains(out.dtype())) return MapActivation<IntTypes, kRelu>(kRelu, input, out);
  MapActivation<AllFloatTypes, kRelu, kSigmoid, kSilu>(problem.activation, input, out);
}

}  // namespace infini::ops::cpu
