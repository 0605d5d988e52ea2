#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_ACTIVATE_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_ACTIVATE_H_

#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "ops/activation_math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <Activation kActivation>
struct Activate {
  template <class T>
  INFINI_OPS_SIMD_INLINE Bundle<T> operator()(const Bundle<T>& x) const {
    return ActivationOf<kActivation, BundleMath<T>>(x);
  }
};

/// `out = activation(input)`, for one of the activations listed and a dtype of `Types`.
template <class Types, Activation... kActivations>
void MapActivation(Activation activation, const Tensor& input, const Tensor& out) {
  const auto grain = activation == Activation::kRelu ? grain::kArithmetic : grain::kExponentials;
  VisitActivation<kActivations...>(activation, [&](auto kind) {
    VisitType(Types{}, out.dtype(),
              [&]<class T>(T) { Map<T>(Activate<decltype(kind)::value>{}, grain, out, input); });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_ACTIVATE_H_
