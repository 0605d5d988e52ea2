#ifndef INFINI_OPS_OPS_ACTIVATION_H_
#define INFINI_OPS_OPS_ACTIVATION_H_

#include <cstdint>

#include "infini/ops/operators/relu.h"
#include "infini/ops/operators/sigmoid.h"
#include "infini/ops/operators/silu.h"
#include "ops/gelu.h"

namespace infini::ops {

enum class Activation : std::uint8_t { kNone, kRelu, kSigmoid, kSilu, kGelu, kGeluTanh };

inline Activation AsActivation(GeluForm form) {
  return form == GeluForm::kExact ? Activation::kGelu : Activation::kGeluTanh;
}

/// The tensors have one dtype and one shape, with merged dimensions (see `MergeDimensions`).
/// `activation` is ReLU, sigmoid or SiLU. For ReLU alone the dtype may be an integer, and the
/// tensors may overlap in any way: the result is as if `input` had been copied first.
struct ActivationProblem {
  Tensor input;
  Tensor out;
  Activation activation;

  bool empty() const { return out.numel() == 0; }
};

ActivationProblem Check(const Arguments<Relu>& args);
ActivationProblem Check(const Arguments<Sigmoid>& args);
ActivationProblem Check(const Arguments<Silu>& args);

ActivationProblem CheckActivation(const Tensor& input, const Tensor& out, Activation activation);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ACTIVATION_H_
