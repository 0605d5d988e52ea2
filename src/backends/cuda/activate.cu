// The activations of floats, compiled once for their own operators and for Gemm.

#include "backends/common/workspace.h"
#include "backends/cuda/activate.h"
#include "backends/cuda/elementwise.cuh"
#include "ops/activation_math.h"

namespace infini::ops {
namespace {

template <Activation kActivation>
struct ActivationFunction {
  template <class T>
  __device__ T operator()(T x) const {
    return ActivationOf<kActivation, cuda::DeviceMath<T>>(x);
  }
};

}  // namespace

void cuda::Activate(Activation activation, const Tensor& input, const Tensor& out, void* stream) {
  const auto map = [&](auto function) {
    VisitType(FloatTypesOfDevice{}, out.dtype(), [&](auto element) {
      Map<decltype(element), decltype(element)>(function, stream, out, input);
    });
  };
  if (activation == Activation::kRelu) return map(ActivationFunction<Activation::kRelu>{});
  if (activation == Activation::kSigmoid) return map(ActivationFunction<Activation::kSigmoid>{});
  if (activation == Activation::kSilu) return map(ActivationFunction<Activation::kSilu>{});
  if (activation == Activation::kGelu) return map(ActivationFunction<Activation::kGelu>{});
  map(ActivationFunction<Activation::kGeluTanh>{});
}

void accelerator::Activate(Activation activation, const Tensor& input, const Tensor& out,
                           Workspace& workspace) {
  cuda::Activate(activation, input, out, workspace.stream());
}

}  // namespace infini::ops
