#include "ops/activation.h"

#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "core/layout.h"
#include "core/overlap.h"
#include "ops/activation_math.h"

namespace infini::ops::cpu {
namespace {

// About two microseconds of work, the cost of starting the threads.
template <Activation kActivation>
constexpr std::int64_t kElementsPerThread = kActivation == Activation::kRelu ? 16384 : 4096;

template <Activation kActivation, class T>
struct Activate {
  INFINI_OPS_SIMD_INLINE Bundle<T> operator()(const Bundle<T>& x) const {
    return ActivationOf<kActivation, BundleMath<T>>(x);
  }
};

template <Activation kActivation, class Types = AllFloatTypes>
void MapActivation(const Tensor& input, const Tensor& out) {
  VisitType(Types{}, out.dtype(), [&]<class T>(T) {
    Map<T>(Activate<kActivation, ComputeType<T>>{}, kElementsPerThread<kActivation>, out, input);
  });
}

void MapRelu(const Tensor& input, const Tensor& out) {
  if (UIntTypes::Contains(out.dtype())) return CopyTensor(input, out);
  if (IntTypes::Contains(out.dtype()))
    return MapActivation<Activation::kRelu, IntTypes>(input, out);
  MapActivation<Activation::kRelu>(input, out);
}

Tensor CopyInScratch(const Tensor& tensor) {
  void* memory = ThreadScratch(static_cast<std::int64_t>(tensor.numel()) * ElementBytes(tensor));
  const Tensor copy(memory, tensor.shape(), tensor.dtype());
  CopyTensor(tensor, copy);
  return copy;
}

}  // namespace

template <>
void Run<kIsa>(const ActivationProblem& problem) {
  const Tensor& input = problem.input;
  const Tensor& out = problem.out;
  if (problem.activation == Activation::kSigmoid)
    return MapActivation<Activation::kSigmoid>(input, out);
  if (problem.activation == Activation::kSilu) return MapActivation<Activation::kSilu>(input, out);
  const bool would_spoil_input = !AreSameView(input, out) && Overlap(input, out);
  MapRelu(would_spoil_input ? CopyInScratch(input) : input, out);
}

}  // namespace infini::ops::cpu
