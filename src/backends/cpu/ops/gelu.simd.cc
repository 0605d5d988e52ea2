#include "ops/gelu.h"

#include "backends/cpu/simd/activate.h"

namespace infini::ops::cpu {

template <>
void Run<kIsa>(const GeluProblem& problem) {
  MapActivation<AllFloatTypes, Activation::kGelu, Activation::kGeluTanh>(
      problem.activation, problem.input, problem.out);
}

}  // namespace infini::ops::cpu
