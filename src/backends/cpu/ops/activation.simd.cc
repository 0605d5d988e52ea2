#include "ops/activation.h"

#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/activate.h"
#include "core/layout.h"

namespace infini::ops::cpu {
namespace {

Tensor CopyIn(const Scratch& scratch, const Tensor& tensor) {
  const Tensor copy(scratch.Of(), tensor.shape(), tensor.dtype());
  CopyTensor(tensor, copy);
  return copy;
}

}  // namespace

template <>
void Run<kIsa>(const ActivationProblem& problem) {
  using enum Activation;
  const Tensor& out = problem.out;
  const bool copies = problem.NeedsCopyOfInput();
  const Scratch scratch(copies ? static_cast<std::int64_t>(out.numel()) * ElementBytes(out) : 0);
  const Tensor input = copies ? CopyIn(scratch, problem.input) : problem.input;
  if (UIntTypes::Contains(out.dtype())) return CopyTensor(input, out);
  if (IntTypes::Contains(out.dtype())) return MapActivation<IntTypes, kRelu>(kRelu, input, out);
  MapActivation<AllFloatTypes, kRelu, kSigmoid, kSilu>(problem.activation, input, out);
}

}  // namespace infini::ops::cpu
