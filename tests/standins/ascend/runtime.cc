#include "ascend/runtime.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "ascend/driver.h"
#include "common/call.h"
#include "common/capture.h"
#include "common/memory.h"
#include "common/streams.h"

namespace standin {
namespace {

bool initialized = false;
thread_local bool has_device = false;
thread_local bool has_exited = false;
thread_local const char* recent_message = nullptr;

// A thread's own destructors run before any static one, so the runtime is always the first to go.
void WatchForExit() {
  thread_local const struct Watch {
    ~Watch() { has_exited = true; }
  } watch;
}

// For what parts without graphs lack.
aclError CaptureCall(const std::string& name, const std::function<void()>& body) {
  if (SwitchIsOn("STANDIN_ASCEND_NO_GRAPHS")) return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
  return AclCall(name, body);
}

}  // namespace

aclError AclCall(const std::string& name, const std::function<void()>& body) {
  if (has_exited) {  // Nobody is left to read the log.
    std::fprintf(stderr, "%s: called at exit, after the runtime has gone\n", name.c_str());
    std::abort();
  }
  WatchForExit();
  const Outcome outcome = Call(name, body);
  recent_message = outcome == Outcome::kRefused ? "EZ1001: a parameter is invalid" : nullptr;
  if (outcome == Outcome::kSuccess) return ACL_SUCCESS;
  return outcome == Outcome::kRefused ? kInvalidParameter : kRuntimeError;
}

void RequireContext() { Require(has_device, "this thread has not set a device"); }

const char* SocName() {
  const char* name = std::getenv("STANDIN_ASCEND_SOC");
  return name != nullptr ? name : "Ascend910B3";
}

extern "C" {

aclError aclInit(const char* /*configPath*/) {
  bool repeated = false;
  const aclError status = AclCall(__func__, [&] { repeated = std::exchange(initialized, true); });
  return repeated ? ACL_ERROR_REPEAT_INITIALIZE : status;
}

const char* aclGetRecentErrMsg() { return std::exchange(recent_message, nullptr); }

const char* aclrtGetSocName() {
  return AclCall(__func__, RequireContext) == ACL_SUCCESS ? SocName() : nullptr;
}

aclError aclrtGetDevice(int32_t* deviceId) {
  const aclError status = AclCall(__func__, [&] { *deviceId = CurrentDevice(); });
  return status == ACL_SUCCESS && !has_device ? ACL_ERROR_RT_CONTEXT_NULL : status;
}

aclError aclrtSetDevice(int32_t deviceId) {
  return AclCall(__func__, [&] {
    Require(initialized, "aclInit has not been called");
    Require(DriverIsReal(), "the driver is the toolkit's stub");
    SetDevice(deviceId);
    has_device = true;
  });
}

aclError aclrtSynchronizeDevice() {
  return AclCall(__func__, [] {
    RequireContext();
    SynchronizeDevice();
  });
}

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return AclCall(__func__, [&] {
    RequireContext();
    RequireNoStrictCapture();
    Require(size > 0, "the size is 0");
    *devPtr = Allocate(size, CurrentDevice());
  });
}

aclError aclrtFree(void* devPtr) {
  return AclCall(__func__, [&] {
    RequireContext();
    RequireNoStrictCapture();
    Free(devPtr);
  });
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status,
                                aclmdlRI* model) {
  return CaptureCall(__func__, [&] {
    Require(stream != nullptr, "the stream is null");
    *status =
        IsCapturing(stream) ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
    *model = CaptureOn(stream);
  });
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode) {
  return CaptureCall(__func__, [&] {
    *mode = static_cast<aclmdlRICaptureMode>(ExchangeCaptureMode(static_cast<CaptureMode>(*mode)));
  });
}

}  // extern "C"
}  // namespace standin
