#include "backends/cuda/runtime.h"

#include <new>

#include "backends/common/runtime.h"
#include "core/errors.h"

namespace infini::ops {

void cuda::CheckRuntime(INFINI_OPS_RUNTIME(Error_t) status, const char* call) {
  if (status == INFINI_OPS_RUNTIME(Success)) return;
  // Cleared, or the next launch, ours or a framework's, would take it for its own.
  static_cast<void>(INFINI_OPS_RUNTIME(GetLastError)());
  if (status == INFINI_OPS_RUNTIME(ErrorMemoryAllocation)) throw std::bad_alloc();
  Fail(Error::Kind::kDevice, call, " failed: ", INFINI_OPS_RUNTIME(GetErrorString)(status));
}

int accelerator::CurrentDevice() {
  int index = 0;
  Concerning("no GPU can be used", [&] { INFINI_OPS_CALL_RUNTIME(GetDevice, &index); });
  return index;
}

void accelerator::SetCurrentDevice(int index) { INFINI_OPS_CALL_RUNTIME(SetDevice, index); }

void accelerator::SynchronizeDevice() { INFINI_OPS_CALL_RUNTIME(DeviceSynchronize, ); }

void* accelerator::Allocate(std::size_t bytes) {
  const cuda::SetUpDuringCapture set_up;
  void* memory = nullptr;
  INFINI_OPS_CALL_RUNTIME(Malloc, &memory, bytes);
  return memory;
}

void accelerator::Free(void* memory) { INFINI_OPS_CALL_RUNTIME(Free, memory); }

cuda::SetUpDuringCapture::SetUpDuringCapture() {
  const auto status = INFINI_OPS_RUNTIME(ThreadExchangeStreamCaptureMode)(&other_mode_);
  // Older releases of MUSA don't support it.
  if (status == INFINI_OPS_RUNTIME(ErrorNotSupported)) {
    static_cast<void>(INFINI_OPS_RUNTIME(GetLastError)());
    return;
  }
  CheckRuntime(status, INFINI_OPS_QUOTE(INFINI_OPS_RUNTIME(ThreadExchangeStreamCaptureMode)));
  is_relaxed_ = true;
}

cuda::SetUpDuringCapture::~SetUpDuringCapture() {
  if (!is_relaxed_) return;
  // This fails only for a mode that the first call did not return.
  static_cast<void>(INFINI_OPS_RUNTIME(ThreadExchangeStreamCaptureMode)(&other_mode_));
}

std::optional<std::uint64_t> accelerator::CaptureOn(void* stream) {
  // The default stream can't be captured, and asking would fail while another one is.
  if (!stream) return std::nullopt;
  auto status = INFINI_OPS_RUNTIME(StreamCaptureStatusNone);
  INFINI_OPS_CALL_RUNTIME(StreamIsCapturing, static_cast<cuda::Stream>(stream), &status);
  if (status == INFINI_OPS_RUNTIME(StreamCaptureStatusNone)) return std::nullopt;
  // Only now, as fewer releases support this call.
  unsigned long long id = 0;
  INFINI_OPS_CALL_RUNTIME(StreamGetCaptureInfo, static_cast<cuda::Stream>(stream), &status, &id);
  return id;
}

bool accelerator::IsPerThreadStream(void* stream) {
  return stream == INFINI_OPS_RUNTIME(StreamPerThread);
}

}  // namespace infini::ops
