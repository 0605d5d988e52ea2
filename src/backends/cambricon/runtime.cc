#include "backends/common/runtime.h"

#include "backends/cambricon/status.h"

namespace infini::ops::accelerator {

int CurrentDevice() {
  int index = 0;
  INFINI_OPS_MLU_CALL(cnrtGetDevice, &index);
  return index;
}

void SetCurrentDevice(int index) { INFINI_OPS_MLU_CALL(cnrtSetDevice, index); }

void SynchronizeDevice() { INFINI_OPS_MLU_CALL(cnrtSyncDevice); }

void* Allocate(std::size_t bytes) {
  // A capture in progress forbids allocation in the other modes.
  auto mode = cnrtQueueCaptureModeRelaxed;
  INFINI_OPS_MLU_CALL(cnrtThreadExchangeQueueCaptureMode, &mode);
  void* memory = nullptr;
  const cnrtRet_t status = cnrtMalloc(&memory, bytes);
  cnrtThreadExchangeQueueCaptureMode(&mode);
  cambricon::CheckStatus(status, "cnrtMalloc");
  return memory;
}

void Free(void* memory) { INFINI_OPS_MLU_CALL(cnrtFree, memory); }

std::optional<std::uint64_t> CaptureOn(void* stream) {
  auto status = cnrtQueueCaptureStatusNone;
  std::uint64_t id = 0;
  INFINI_OPS_MLU_CALL(cnrtQueueGetCaptureInfo, static_cast<cnrtQueue_t>(stream), &status, &id,
                      nullptr, nullptr, nullptr);
  if (status == cnrtQueueCaptureStatusNone) return std::nullopt;
  return id;
}

/// From CNDrv 2 on, the null queue is one too.
bool IsPerThreadStream(void* stream) { return !stream || stream == cnrtQueuePerThread; }

}  // namespace infini::ops::accelerator
