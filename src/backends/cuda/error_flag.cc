#include "backends/cuda/error_flag.h"

#include <algorithm>
#include <atomic>
#include <string>

#include "backends/common/per_device.h"
#include "backends/cuda/runtime.h"
#include "core/error_flags.h"

namespace infini::ops::cuda {
namespace {

/// One for each kind of fault. They are never freed, as a graph may hold them.
struct MappedFlags {
  MappedFlags() {
    const SetUpDuringCapture set_up;
    void* memory = nullptr;
    CheckRuntime(AllocateMappedOnHost(&memory, kFaultKinds * sizeof(int)), "mapping host memory");
    on_host = static_cast<int*>(memory);
    std::fill_n(on_host, kFaultKinds, 0);
    INFINI_OPS_CALL_RUNTIME(HostGetDevicePointer, &memory, on_host, 0);
    on_device = static_cast<int*>(memory);
  }

  int* on_host;
  int* on_device;
};

std::string LowerFlags(const Device& device) {
  int* const words = accelerator::PerDevice<MappedFlags>::Get(device.index()).on_host;
  Faults faults;
  for (std::size_t kind = 0; kind < kFaultKinds; ++kind) {
    const std::atomic_ref flag(words[kind]);
    faults[kind] = flag.load() != 0 && flag.exchange(0) != 0;
  }
  return Describe(faults);
}

}  // namespace

ErrorFlag ErrorFlagFor(Fault fault, const Device& device) {
  int* const words = accelerator::PerDevice<MappedFlags>::Get(device.index()).on_device;
  WatchErrorFlags(device, LowerFlags);
  return words + static_cast<std::size_t>(fault);
}

}  // namespace infini::ops::cuda
