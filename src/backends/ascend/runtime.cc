#include "backends/common/runtime.h"

#include <acl/acl.h>

#include <cstdint>
#include <string_view>

#include "backends/ascend/status.h"

namespace infini::ops::accelerator {
namespace {

using ascend::RequireSuccess;

/// There is no `aclFinalize` to match: others in the process may use the runtime until it exits.
void Initialize() {
  [[maybe_unused]] static const bool done = [] {
    const aclError status = aclInit(nullptr);
    if (status != ACL_ERROR_REPEAT_INITIALIZE) RequireSuccess(status, "aclInit");
    return true;
  }();
}

/// For the calls about graphs, which not every part has.
bool SucceedsIfSupported(aclError status, std::string_view call) {
  if (status == ACL_ERROR_RT_FEATURE_NOT_SUPPORT) return false;
  RequireSuccess(status, call);
  return true;
}

/// While it lives, this thread may allocate without spoiling a capture.
class RelaxedCapture {
 public:
  RelaxedCapture() = default;
  ~RelaxedCapture() {
    if (relaxed_) aclmdlRICaptureThreadExchangeMode(&mode_);
  }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  aclmdlRICaptureMode mode_ = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
  bool relaxed_ = SucceedsIfSupported(aclmdlRICaptureThreadExchangeMode(&mode_),
                                      "aclmdlRICaptureThreadExchangeMode");
};

}  // namespace

int CurrentDevice() {
  std::int32_t index = 0;
  const aclError status = aclrtGetDevice(&index);
  if (status == ACL_ERROR_RT_CONTEXT_NULL) return -1;
  RequireSuccess(status, "aclrtGetDevice");
  return index;
}

void SetCurrentDevice(int index) {
  Initialize();
  RequireSuccess(aclrtSetDevice(index), "aclrtSetDevice");
}

void SynchronizeDevice() { RequireSuccess(aclrtSynchronizeDevice(), "aclrtSynchronizeDevice"); }

void* Allocate(std::size_t bytes) {
  const RelaxedCapture relaxed;
  void* memory = nullptr;
  RequireSuccess(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");
  return memory;
}

void Free(void* memory) { RequireSuccess(aclrtFree(memory), "aclrtFree"); }

std::optional<std::uint64_t> CaptureOn(void* stream) {
  if (!stream) return std::nullopt;
  aclmdlRICaptureStatus capture = ACL_MODEL_RI_CAPTURE_STATUS_NONE;
  aclmdlRI graph = nullptr;
  const aclError status = aclmdlRICaptureGetInfo(stream, &capture, &graph);
  if (!SucceedsIfSupported(status, "aclmdlRICaptureGetInfo")) return std::nullopt;
  if (capture == ACL_MODEL_RI_CAPTURE_STATUS_NONE) return std::nullopt;
  return reinterpret_cast<std::uintptr_t>(graph);
}

bool IsPerThreadStream(void* /*stream*/) { return false; }

}  // namespace infini::ops::accelerator
