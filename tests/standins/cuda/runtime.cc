// The runtime calls that all five vendors have.

#include "cuda/runtime.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "common/capture.h"
#include "common/memory.h"
#include "common/streams.h"
#include "cuda/device_code.h"
#include VENDOR_RULES_HEADER

namespace standin {
namespace {

thread_local Error last_error = RUNTIME(Success);

bool IsWithin(Index size, Index limit) {
  return std::min({size.x, size.y, size.z}) > 0 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

auto CaptureStatusOf(Stream stream) {
  return IsCapturing(stream) ? RUNTIME(StreamCaptureStatusActive)
                             : RUNTIME(StreamCaptureStatusNone);
}

}  // namespace

Error RuntimeCall(const std::string& name, const std::function<void()>& body, Error failure) {
  const Outcome outcome = Call(name, body);
  if (outcome == Outcome::kSuccess) return RUNTIME(Success);
  return last_error = outcome == Outcome::kFailed ? failure : RUNTIME(ErrorInvalidValue);
}

void EnqueueKernel(Index grid, Index block, std::size_t shared_bytes, CUstream_st* stream,
                   std::function<void()> thread) {
  RuntimeCall(std::string(kRuntimePrefix) + "LaunchKernel", [&] {
    Require(IsWithin(grid, {std::numeric_limits<std::int32_t>::max(), 65535, 65535}),
            "a grid can't be ", grid.x, " x ", grid.y, " x ", grid.z);
    Require(IsWithin(block, {kMostThreads, kMostThreads, 64}) &&
                block.x * block.y * block.z <= kMostThreads,
            "a block can't be ", block.x, " x ", block.y, " x ", block.z);
    Require(shared_bytes == 0, "dynamic shared memory is not modelled");
    const Rules rules = VendorRules();
    const Kernel kernel{grid, block, rules.warp, rules.threads_without_launch_bounds,
                        std::move(thread)};
    Enqueue(stream, [kernel] { Execute(kernel); });
  });
}

extern "C" {

Error RUNTIME(GetDeviceCount)(int* count) {
  return RuntimeCall(__func__, [&] { *count = kDeviceCount; });
}

Error RUNTIME(GetDevice)(int* device) {
  return RuntimeCall(__func__, [&] { *device = CurrentDevice(); });
}

Error RUNTIME(SetDevice)(int device) {
  return RuntimeCall(__func__, [&] { SetDevice(device); });
}

Error RUNTIME(DeviceSynchronize)() { return RuntimeCall(__func__, SynchronizeDevice); }

Error RUNTIME(Malloc)(void** data, std::size_t bytes) {
  const auto allocate = [&] {
    RequireNoStrictCapture();
    *data = bytes == 0 ? nullptr : Allocate(bytes, CurrentDevice());
  };
  return RuntimeCall(__func__, allocate, RUNTIME(ErrorMemoryAllocation));
}

Error RUNTIME(Free)(void* data) {
  return RuntimeCall(__func__, [&] {
    RequireNoStrictCapture();
    if (data != nullptr) Free(data);
  });
}

// It follows the default stream alone. An upload is only staged when it returns.
Error RUNTIME(Memcpy)(void* to, const void* from, std::size_t bytes, RUNTIME(MemcpyKind) kind) {
  return RuntimeCall(__func__, [&] {
    RequireNoStrictCapture();
    const bool uploads = kind == RUNTIME(MemcpyHostToDevice);
    Require(uploads || kind == RUNTIME(MemcpyDeviceToHost), "only the host's copies are modelled");
    RequireDeviceMemory("the device's side", uploads ? to : from, bytes);
    Require(FindAllocation(uploads ? from : to) == nullptr, "the host's side is on a device");
    Synchronize(nullptr);
    if (!uploads) return static_cast<void>(std::memcpy(to, from, bytes));
    const auto* const first = static_cast<const char*>(from);
    Enqueue(nullptr, [to, staged = std::vector(first, first + bytes)] {
      std::ranges::copy(staged, static_cast<char*>(to));
    });
  });
}

// The host can reach all simulated memory, so mapped memory is device memory by another name.
Error HOST_ALLOC(void** data, std::size_t bytes, unsigned flags) {
  return RuntimeCall(__func__, [&] {
    RequireNoStrictCapture();
    Require(flags == HOST_ALLOC_MAPPED, "only mapped host memory is modelled");
    *data = Allocate(bytes, CurrentDevice());
  });
}

Error RUNTIME(HostGetDevicePointer)(void** on_device, void* on_host, unsigned flags) {
  return RuntimeCall(__func__, [&] {
    Require(flags == 0, "the flags must be 0");
    RequireDeviceMemory("the mapped memory", on_host, 1);
    *on_device = on_host;
  });
}

Error RUNTIME(StreamIsCapturing)(CUstream_st* stream, RUNTIME(StreamCaptureStatus) * status) {
  return RuntimeCall(__func__, [&] { *status = CaptureStatusOf(stream); });
}

// Only NVIDIA's has the further results, which are optional.
Error RUNTIME(StreamGetCaptureInfo)(CUstream_st* stream, RUNTIME(StreamCaptureStatus) * status,
                                    unsigned long long* id
#ifdef CUDART_VERSION
                                    ,
                                    cudaGraph_t* /*graph*/, const cudaGraphNode_t** /*nodes*/,
                                    const cudaGraphEdgeData** /*edges*/, std::size_t* /*count*/
#endif
) {
  return RuntimeCall(__func__, [&] {
    *status = CaptureStatusOf(stream);
    *id = reinterpret_cast<std::uintptr_t>(CaptureOn(stream));
  });
}

Error RUNTIME(ThreadExchangeStreamCaptureMode)(RUNTIME(StreamCaptureMode) * mode) {
  static_assert(int{RUNTIME(StreamCaptureModeRelaxed)} == static_cast<int>(CaptureMode::kRelaxed));
  if (SwitchIsOn("STANDIN_NO_CAPTURE_MODES")) return last_error = RUNTIME(ErrorNotSupported);
  return RuntimeCall(__func__, [&] {
    const CaptureMode other = ExchangeCaptureMode(static_cast<CaptureMode>(*mode));
    *mode = static_cast<RUNTIME(StreamCaptureMode)>(other);
  });
}

Error RUNTIME(GetLastError)() {
  RuntimeCall(__func__, [] {});
  return std::exchange(last_error, RUNTIME(Success));
}

const char* RUNTIME(GetErrorString)(Error error) {
  if (error == RUNTIME(Success)) return "no error";
  if (error == RUNTIME(ErrorInvalidValue)) return "invalid argument";
  return error == RUNTIME(ErrorMemoryAllocation) ? "out of memory" : "unknown error";
}

}  // extern "C"
}  // namespace standin
