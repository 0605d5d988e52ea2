#include "backends/aten/error_flags.h"

#include <ATen/ops/zeros.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "backends/aten/launch.h"

namespace infini::ops::aten {
namespace {

/// How many calls have met each fault. Each call copies the counts to the host. They only rise,
/// where a flag that a bad call raised would be lowered by the next good one.
class FaultCounts {
 public:
  /// Waits for the copy, so that every stream finds zeros.
  explicit FaultCounts(const c10::Device& device)
      : on_host_(at::zeros({kFaultKinds}, at::dtype(at::kInt).pinned_memory(!device.is_cpu()))),
        on_device_(on_host_.to(device, at::kInt, /*non_blocking=*/false, /*copy=*/true)) {}

  void Add(Fault fault, const at::Tensor& is_bad) const {
    const at::Tensor kind = on_device_.new_full({1}, static_cast<int>(fault), at::kLong);
    // Unlike `add_`, this is atomic: other streams may be counting.
    on_device_.scatter_add_(0, kind, is_bad.any().to(at::kInt).unsqueeze(0));
    on_host_.copy_(on_device_, /*non_blocking=*/true);
  }

  Faults TakeNew() {
    Faults faults;
    for (std::size_t kind = 0; kind < kFaultKinds; ++kind) {
      const std::int32_t count = std::atomic_ref(on_host_.data_ptr<std::int32_t>()[kind]);
      faults[kind] = count > reported_[kind];
      if (faults[kind]) reported_[kind] = count;
    }
    return faults;
  }

 private:
  at::Tensor on_host_;
  at::Tensor on_device_;
  std::int32_t reported_[kFaultKinds] = {};
};

struct CountsByDevice {
  /// A device's are never destroyed, as a graph may hold them. On the CPU a call reads its own
  /// faults as it ends, so each thread has its own.
  static CountsByDevice& For(const c10::Device& device) {
    static auto* const of_accelerators = new CountsByDevice;
    thread_local CountsByDevice of_cpu;
    return device.is_cpu() ? of_cpu : *of_accelerators;
  }

  std::mutex mutex;
  std::unordered_map<c10::Device, FaultCounts> counts;
};

}  // namespace

void FlagAny(Fault fault, const at::Tensor& is_bad) {
  const c10::Device device = is_bad.device();
  CountsByDevice& all = CountsByDevice::For(device);
  const std::scoped_lock lock(all.mutex);
  all.counts.try_emplace(device, device).first->second.Add(fault, is_bad);
}

void infini_ops_aten_take_faults(const Device& ours, Faults& faults) {
  const c10::Device device = TorchDevice(ours);
  CountsByDevice& all = CountsByDevice::For(device);
  const std::scoped_lock lock(all.mutex);
  const auto found = all.counts.find(device);
  faults = found == all.counts.end() ? Faults{} : found->second.TakeNew();
}

}  // namespace infini::ops::aten
