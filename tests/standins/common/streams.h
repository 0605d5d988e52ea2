// Devices and their streams. Work waits until its own stream is synchronised, and no stream waits
// for another, so work on the wrong stream is work that has not been done.

#ifndef INFINI_OPS_TESTS_STANDINS_COMMON_STREAMS_H_
#define INFINI_OPS_TESTS_STANDINS_COMMON_STREAMS_H_

#include <functional>

#include "common/objects.h"

namespace standin {

inline constexpr int kDeviceCount = 2;

void RequireDevice(int device);

// Each thread has its own, at first 0. Deferred work sees its stream's.
int CurrentDevice();
void SetDevice(int device);

// Makes a device current until the end of the scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device) { SetDevice(device); }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int outer_ = CurrentDevice();
};

// Opaque; null is the current device's default stream.
using Stream = void*;

// From now on, each thread has its own default stream on each device.
void MakeDefaultStreamsPerThread();

// The stream that a handle, which may be null, stands for here and now.
Stream Resolve(Stream stream);

Stream CreateStream(int device, Owner owner = Owner::kProduct);

// Runs the stream's pending work first.
void DestroyStream(Stream stream);

// Requires a live stream of the current device.
void RequireStream(Stream stream);

// `work` may run many times if it is captured, and should check its memory each time. Its
// violation is logged under the name of the call that enqueued it.
void Enqueue(Stream stream, std::function<void()> work);

void Synchronize(Stream stream);
void SynchronizeDevice();

// Between these two, the stream's work is recorded in a graph instead of being run.
using Graph = void*;
void BeginCapture(Stream stream);
Graph EndCapture(Stream stream);
void Replay(Graph graph, Stream stream);

// The graph that the stream's work is being recorded in, or null.
Graph CaptureOn(Stream stream);
bool IsCapturing(Stream stream);
bool AnyStreamIsCapturing();

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_COMMON_STREAMS_H_
