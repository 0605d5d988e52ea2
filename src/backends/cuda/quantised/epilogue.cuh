#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_EPILOGUE_CUH_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_EPILOGUE_CUH_

#include <cstdint>

#include "backends/cuda/any_matrix.cuh"
#include "ops/activation_math.h"
#include "ops/gemm.h"

namespace infini::ops::cuda {

/// For those that a product may have.
INFINI_OPS_KERNEL_INLINE float Activated(Activation activation, float x) {
  using Math = DeviceMath<float>;
  if (activation == Activation::kNone) return x;
  if (activation == Activation::kRelu) return ActivationOf<Activation::kRelu, Math>(x);
  if (activation == Activation::kSilu) return ActivationOf<Activation::kSilu, Math>(x);
  if (activation == Activation::kGelu) return ActivationOf<Activation::kGelu, Math>(x);
  return ActivationOf<Activation::kGeluTanh, Math>(x);
}

/// Turns a product's float32 sums into its result, which is rounded once.
struct Epilogue {
  /// The sums as they are.
  explicit Epilogue(const Tensor& y) : c(y), y(y), n(Extent(y, 1)) {}
  /// For a problem without batch dimensions.
  explicit Epilogue(const GemmProblem& problem)
      : c(problem.c),
        y(problem.y),
        n(problem.n()),
        alpha(static_cast<float>(problem.alpha)),
        beta(static_cast<float>(problem.beta)),
        activation(problem.activation) {}

  INFINI_OPS_KERNEL_INLINE void Finish(std::int64_t row, std::int64_t column, float sum) const {
    const float value =
        beta == 0 ? alpha * sum : fmaf(alpha, sum, beta * c.Read<float>(ModelTypes{}, row, column));
    y.Write(ModelTypes{}, row, column, Activated(activation, value));
  }

  AnyMatrix c;
  AnyMatrix y;
  std::int64_t n;
  float alpha = 1;
  float beta = 0;
  Activation activation = Activation::kNone;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_EPILOGUE_CUH_
