#ifndef INFINI_OPS_BACKENDS_COMMON_GEMM_H_
#define INFINI_OPS_BACKENDS_COMMON_GEMM_H_

// What Gemm has beyond a vendor's product: its activation, and packed weights.

#include "backends/common/workspace.h"
#include "core/registry.h"
#include "ops/activation.h"

namespace infini::ops::accelerator {

/// Queues the activation, if there is one, of a finished product in place. So a 16-bit result is
/// rounded twice.
void ActivateInSecondStep(Activation activation, const Tensor& product, Workspace& workspace);

/// For a back end whose `Activate` has only the forms of GELU.
inline Objection ObjectToAllButGelu(Activation activation) {
  const bool lacks = activation == Activation::kRelu || activation == Activation::kSilu;
  return lacks ? "of the activations, it has only gelu and gelu_tanh" : "";
}

/// The packer of every accelerator. Its pack is a plain strided matrix, which any provider reads.
/// Making it and dropping it both wait for the device.
detail::Pack CopyWeight(const PackProblem& problem);

}  // namespace infini::ops::accelerator

#endif  // INFINI_OPS_BACKENDS_COMMON_GEMM_H_
