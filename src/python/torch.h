#ifndef INFINI_OPS_PYTHON_TORCH_H_
#define INFINI_OPS_PYTHON_TORCH_H_

// PyTorch's tensors, without linking to it: one build serves any version.

#include <optional>

#include "infini/ops/tensor.h"
#include "python/objects.h"

namespace infini::ops::python {

bool IsTorchTensor(nb::handle object);

/// Reads the PyTorch tensors of one call, and asks about autograd's modes at most once.
class TorchReader {
 public:
  /// Refuses a tensor that autograd is following.
  void RequireNoGradient(nb::handle tensor);

  /// Refuses that too, and a tensor whose memory does not hold its values.
  Tensor View(nb::handle tensor);

 private:
  std::optional<bool> is_grad_enabled_;
  std::optional<bool> is_forward_ad_enabled_;
};

/// PyTorch's current stream on the accelerator that the tensor is on.
void* CurrentTorchStream(nb::handle tensor, const Device& device);

/// Lets autograd know that the tensor has been written.
void BumpTorchVersion(nb::handle tensor);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_TORCH_H_
