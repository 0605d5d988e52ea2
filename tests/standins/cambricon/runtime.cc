#include "cambricon/runtime.h"

#include <cstring>
#include <utility>

#include "common/call.h"
#include "common/capture.h"
#include "common/memory.h"
#include "common/streams.h"

namespace standin {
namespace {

thread_local cnrtRet_t last_error = cnrtSuccess;

// The null queue is this thread's own, as on CNDrv 2.
[[gnu::constructor]] void SetUpQueues() { MakeDefaultStreamsPerThread(); }

}  // namespace

cnrtRet_t RuntimeCall(const std::string& name, const std::function<void()>& body) {
  const Outcome outcome = Call(name, body);
  if (outcome == Outcome::kSuccess) return cnrtSuccess;
  return last_error = outcome == Outcome::kFailed ? cnrtErrorUnknown : cnrtErrorArgsInvalid;
}

extern "C" {

cnrtRet_t cnrtGetDevice(int* device) {
  return RuntimeCall(__func__, [&] { *device = CurrentDevice(); });
}

cnrtRet_t cnrtSetDevice(int device) {
  return RuntimeCall(__func__, [&] { SetDevice(device); });
}

cnrtRet_t cnrtDeviceGetAttribute(int* value, cnrtDeviceAttr_t attribute, int device) {
  return RuntimeCall(__func__, [&] {
    RequireDevice(device);
    *value = attribute == cnrtAttrClusterCount ? kClusters : kCoresPerCluster;
  });
}

cnrtRet_t cnrtSyncDevice() { return RuntimeCall(__func__, SynchronizeDevice); }

cnrtRet_t cnrtMalloc(void** data, std::size_t bytes) {
  return RuntimeCall(__func__, [&] {
    RequireNoStrictCapture();
    Require(bytes > 0, "the size is 0");
    *data = Allocate(bytes, CurrentDevice());
  });
}

cnrtRet_t cnrtFree(void* data) {
  return RuntimeCall(__func__, [&] {
    RequireNoStrictCapture();
    Free(data);
  });
}

cnrtRet_t cnrtMemsetAsync(void* data, int value, std::size_t bytes, cnrtQueue_t queue) {
  return RuntimeCall(__func__, [&] {
    Enqueue(queue, [=] {
      RequireDeviceMemory("the destination", data, bytes);
      std::memset(data, value, bytes);
    });
  });
}

cnrtRet_t cnrtQueueGetCaptureInfo(cnrtQueue_t queue, cnrtQueueCaptureStatus* status,
                                  std::uint64_t* id, cnrtTaskTopo_t* /*graph*/,
                                  const cnrtTaskTopoNode_t** /*dependencies*/,
                                  std::size_t* /*count*/) {
  return RuntimeCall(__func__, [&] {
    *status = IsCapturing(queue) ? cnrtQueueCaptureStatusActive : cnrtQueueCaptureStatusNone;
    *id = reinterpret_cast<std::uintptr_t>(CaptureOn(queue));
  });
}

cnrtRet_t cnrtThreadExchangeQueueCaptureMode(cnrtQueueCaptureMode* mode) {
  return RuntimeCall(__func__, [&] {
    *mode = static_cast<cnrtQueueCaptureMode>(ExchangeCaptureMode(static_cast<CaptureMode>(*mode)));
  });
}

cnrtRet_t cnrtGetLastError() {
  RuntimeCall(__func__, [] {});
  return std::exchange(last_error, cnrtSuccess);
}

const char* cnrtGetErrorStr(cnrtRet_t error) {
  if (error == cnrtSuccess) return "no error";
  return error == cnrtErrorArgsInvalid ? "invalid argument" : "unknown error";
}

}  // extern "C"
}  // namespace standin
