#ifndef INFINI_OPS_PYTHON_TORCH_H_
#define INFINI_OPS_PYTHON_TORCH_H_

// PyTorch's tensors, without linking to it: one build serves any version.

#include <optional>
#include <string_view>

#include "infini/ops/tensor.h"
#include "python/objects.h"

namespace infini::ops::python {

bool IsTorchTensor(nb::handle object);

/// Refuses what `torch.fx.symbolic_trace` passes for a tensor.
void RequireNoProxy(nb::handle object);

/// OpenMP keeps a count for each thread, and PyTorch hands a new thread that of
/// `torch.set_num_threads` only when it first needs it there. This makes it do so now.
void AdoptTorchThreadCount();

/// Reads the PyTorch tensors of one call, and asks about PyTorch's modes at most once.
class TorchReader {
 public:
  /// Refuses a tensor that autograd is following.
  void RequireNoGradient(nb::handle tensor);

  /// Refuses that too; a tensor whose memory does not hold its values; and any while PyTorch
  /// traces, as the trace would lack this call.
  Tensor View(nb::handle tensor);

 private:
  bool has_ruled_out_tracing_ = false;
  std::optional<bool> is_grad_enabled_;
  std::optional<bool> is_forward_ad_enabled_;
};

/// While PyTorch's profiler runs, its life is an event named after the operator.
class ProfilerEvent {
 public:
  explicit ProfilerEvent(std::string_view name);
  ProfilerEvent(const ProfilerEvent&) = delete;
  ProfilerEvent& operator=(const ProfilerEvent&) = delete;
  ~ProfilerEvent();

 private:
  nb::object record_;
};

/// PyTorch's current stream on the accelerator that the tensor is on.
void* CurrentTorchStream(nb::handle tensor, const Device& device);

/// Lets autograd know that the tensor has been written.
void BumpTorchVersion(nb::handle tensor);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_TORCH_H_
