#ifndef INFINI_OPS_OPS_ACTIVATION_H_
#define INFINI_OPS_OPS_ACTIVATION_H_

#include <cstdint>
#include <type_traits>

#include "core/overlap.h"
#include "infini/ops/operators/relu.h"
#include "infini/ops/operators/sigmoid.h"
#include "infini/ops/operators/silu.h"

namespace infini::ops {

enum class Activation : std::uint8_t { kNone, kRelu, kSigmoid, kSilu, kGelu, kGeluTanh };

/// Calls `visit` with the activation as a constant. Checks have found it to be one of those listed.
template <Activation kFirst, Activation... kRest, class Visit>
void VisitActivation(Activation activation, const Visit& visit) {
  if constexpr (sizeof...(kRest) > 0) {
    if (activation != kFirst) return VisitActivation<kRest...>(activation, visit);
  }
  visit(std::integral_constant<Activation, kFirst>{});
}

/// The tensors have one dtype and one shape, with merged dimensions (see `MergeDimensions`).
/// `activation` is ReLU, sigmoid or SiLU, unless this is a `GeluProblem`. For ReLU alone the dtype
/// may be an integer, and the tensors may overlap in any way: the result is as if `input` had been
/// copied first.
struct ActivationProblem {
  Tensor input;
  Tensor out;
  Activation activation;

  bool empty() const { return out.numel() == 0; }
  bool NeedsCopyOfInput() const {
    return activation == Activation::kRelu && !AreSameView(input, out) && Overlap(input, out);
  }
};

ActivationProblem Check(const Arguments<Relu>& args);
ActivationProblem Check(const Arguments<Sigmoid>& args);
ActivationProblem Check(const Arguments<Silu>& args);

ActivationProblem CheckActivation(const Tensor& input, const Tensor& out, Activation activation);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ACTIVATION_H_
