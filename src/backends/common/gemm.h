#ifndef INFINI_OPS_BACKENDS_COMMON_GEMM_H_
#define INFINI_OPS_BACKENDS_COMMON_GEMM_H_

// What Gemm has beyond a vendor's product: its activation, and packed weights.

#include <cstddef>
#include <memory>
#include <vector>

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

/// Memory for a pack, on the current device, which has that index. Dropping it waits for the
/// device.
std::shared_ptr<void> AllocateShared(std::size_t bytes, int device);

/// Packs floats as plain strided matrices, which any provider reads, and refuses a quantised
/// source. It waits for the device.
detail::Pack CopyWeight(const std::vector<PackProblem>& stack);

}  // namespace infini::ops::accelerator

#endif  // INFINI_OPS_BACKENDS_COMMON_GEMM_H_
