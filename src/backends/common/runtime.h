#ifndef INFINI_OPS_BACKENDS_COMMON_RUNTIME_H_
#define INFINI_OPS_BACKENDS_COMMON_RUNTIME_H_

// What the shared pieces need of a vendor's runtime. A build has one accelerator, whose back end
// defines these functions. They throw `Error` if the vendor's call fails, or `std::bad_alloc`.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "infini/ops/tensor.h"
#include "ops/activation.h"

namespace infini::ops::accelerator {

class Workspace;

/// This thread's device, or -1 if it has none yet.
int CurrentDevice();
void SetCurrentDevice(int index);
/// Waits for all work on the current device.
void SynchronizeDevice();

/// Memory on the current device, aligned at least to `Workspace::kAlignment`.
void* Allocate(std::size_t bytes);
void Free(void* memory);

/// If work on the stream is being recorded into a graph, a number that no other live graph has.
std::optional<std::uint64_t> CaptureOn(void* stream);
/// Whether this handle means a different stream on each thread.
bool IsPerThreadStream(void* stream);

/// Queues a copy between tensors of one shape and any strides. If their dtypes differ, one is
/// float32 and the other a 16-bit float.
void Copy(const Tensor& from, const Tensor& to, Workspace& workspace);

/// Queues `out = activation(input)`, for floating-point tensors with merged dimensions. A back end
/// may leave it out of a build in which no operator has an activation.
void Activate(Activation activation, const Tensor& input, const Tensor& out, Workspace& workspace);

/// Makes a device current for as long as it lives.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int to_restore_ = -1;
};

}  // namespace infini::ops::accelerator

#endif  // INFINI_OPS_BACKENDS_COMMON_RUNTIME_H_
