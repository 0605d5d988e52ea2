#ifndef INFINI_OPS_OPS_GATED_H_
#define INFINI_OPS_OPS_GATED_H_

#include "infini/ops/operators/gelu_and_mul.h"
#include "infini/ops/operators/silu_and_mul.h"
#include "ops/activation.h"

namespace infini::ops {

/// `out = activation(gate) * up`, with SiLU or either form of GELU. The three tensors have one
/// float dtype and one shape, with merged dimensions (see `MergeDimensions`).
struct GatedProblem {
  Tensor gate;
  Tensor up;
  Tensor out;
  Activation activation;

  bool empty() const { return out.numel() == 0; }

  template <class Visit>
  void VisitActivation(const Visit& visit) const {
    ops::VisitActivation<Activation::kSilu, Activation::kGelu, Activation::kGeluTanh>(activation,
                                                                                      visit);
  }
};

GatedProblem Check(const Arguments<GeluAndMul>& args);
GatedProblem Check(const Arguments<SiluAndMul>& args);

/// For an input whose rows hold the gate and then what it multiplies.
GatedProblem CheckGatedHalves(const Tensor& input, const Tensor& out, Activation activation);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_GATED_H_
