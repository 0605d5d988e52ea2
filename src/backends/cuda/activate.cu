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
  VisitActivation<Activation::kRelu, Activation::kSigmoid, Activation::kSilu, Activation::kGelu,
                  Activation::kGeluTanh>(activation, [&](auto kind) {
    const ActivationFunction<decltype(kind)::value> function;
    VisitType(FloatTypesOfDevice{}, out.dtype(), [&](auto element) {
      Map<decltype(element), decltype(element)>(function, stream, out, input);
    });
  });
}

void accelerator::Activate(Activation activation, const Tensor& input, const Tensor& out,
                           Workspace& workspace) {
  cuda::Activate(activation, input, out, workspace.stream());
}

}  // namespace infini::ops
