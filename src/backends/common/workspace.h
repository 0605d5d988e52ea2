#ifndef INFINI_OPS_BACKENDS_COMMON_WORKSPACE_H_
#define INFINI_OPS_BACKENDS_COMMON_WORKSPACE_H_

#include <cstddef>
#include <mutex>
#include <tuple>

#include "backends/common/runtime.h"
#include "infini/ops/handle.h"
#include "infini/ops/tensor.h"

namespace infini::ops::accelerator {

/// One call's turn on a device, and its scratch memory.
///
/// While it lives, the device is current and no other thread has a `Workspace` on it. So the call
/// may use the device's vendor handles, and its steps reach the stream together. Scratch comes from
/// the `Handle`'s workspace and then from the stream's own, which grows and is reused by the next
/// call on that stream. A capture has scratch of its own, as its graph may be replayed anywhere.
class Workspace {
 public:
  static constexpr std::size_t kAlignment = 256;

  /// What is taken while this lives is only for the work queued meanwhile, and is then used again.
  class Scope {
   public:
    explicit Scope(Workspace& workspace)
        : workspace_(workspace),
          before_(workspace.given_, workspace.given_left_, workspace.own_used_) {}
    ~Scope() {
      std::tie(workspace_.given_, workspace_.given_left_, workspace_.own_used_) = before_;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Workspace& workspace_;
    std::tuple<void*, std::size_t, std::size_t> before_;
  };

  Workspace(const Device& device, const Handle& handle);

  const Device& device() const { return device_; }
  void* stream() const { return stream_; }

  /// Valid for the work that this call queues. Null for 0 bytes.
  void* Take(std::size_t bytes);
  /// The same for one step alone: the next request may get this memory again.
  void* Borrow(std::size_t bytes);
  /// A contiguous tensor in taken memory.
  Tensor TakeTensor(const Tensor::Shape& shape, DataType dtype);
  /// How much of `wanted` to take for a use that can do with less: if the caller gave a workspace,
  /// no more than is left of it.
  std::size_t Affordable(std::size_t wanted) const;

  /// Waits for the devices, and frees all scratch that no graph refers to.
  static void ReleaseScratch();

 private:
  Device device_;
  void* stream_;
  DeviceScope scope_;
  std::unique_lock<std::mutex> turn_;
  void* given_ = nullptr;
  std::size_t given_left_ = 0;
  std::size_t own_used_ = 0;
};

}  // namespace infini::ops::accelerator

#endif  // INFINI_OPS_BACKENDS_COMMON_WORKSPACE_H_
