#ifndef INFINI_OPS_PYTHON_TORCH_ROUTES_H_
#define INFINI_OPS_PYTHON_TORCH_ROUTES_H_

// Asked through Python, whether a tensor is negated or requires grad, and the bump of its version,
// cost more than all the rest of a small call. libtorch exports the functions behind them, and an
// `at::Tensor` is one pointer, so they can be called without linking to it or including it.

#include "python/objects.h"

namespace infini::ops::python {

/// One way to deal with a PyTorch tensor.
struct TorchRoute {
  bool (*is_negated)(nb::handle tensor);
  bool (*requires_grad)(nb::handle tensor);
  void (*bump_version)(nb::handle tensor);
  /// Whether this thread is in `torch.jit.trace`.
  bool (*is_jit_tracing)();
};

/// Straight into libtorch if the tensor's type is exactly `Tensor` or `Parameter`, whose methods
/// nobody has overridden, and this PyTorch is laid out as expected. Otherwise through Python.
const TorchRoute& RouteFor(nb::handle tensor);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_TORCH_ROUTES_H_
