#include "common/streams.h"

#include <algorithm>
#include <array>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "common/call.h"
#include "common/immortal.h"

namespace standin {
namespace {

constexpr const char* kKind = "stream";

struct Task {
  std::string call;
  std::function<void()> work;
};
using Tasks = std::vector<Task>;

struct Queue {
  int device;
  Owner owner = Owner::kHarness;
  bool destroyed = false;
  Tasks pending = {};
  Tasks* capture = nullptr;
};

// For each device, made on first use.
using DefaultQueues = std::array<Queue*, kDeviceCount>;

// Lists, since a `Stream` or a `Graph` is the address of an element.
struct Queues {
  std::list<Queue> all;
  DefaultQueues defaults = {};
  bool defaults_are_per_thread = false;
  std::list<Tasks> graphs;
};

thread_local int current_device = 0;
// Their work outlives the thread.
thread_local DefaultQueues defaults_of_thread = {};

Queue& DefaultQueue() {
  Queues& queues = Immortal<Queues>();
  DefaultQueues& defaults = queues.defaults_are_per_thread ? defaults_of_thread : queues.defaults;
  Queue*& queue = defaults[current_device];
  if (queue == nullptr) queue = &queues.all.emplace_back(Queue{current_device});
  return *queue;
}

Queue& QueueOf(Stream stream) {
  if (stream == nullptr) return DefaultQueue();
  Queues& queues = Immortal<Queues>();
  const auto found = std::ranges::find(queues.all, stream, [](Queue& q) -> Stream { return &q; });
  Require(found != queues.all.end() && !found->destroyed, stream, " is no live stream");
  return *found;
}

void Drain(Queue& queue) {
  Require(queue.capture == nullptr, "a stream is synchronised during its capture");
  const DeviceScope scope(queue.device);
  for (const Task& task : std::exchange(queue.pending, {})) Attempt(task.call, task.work);
}

}  // namespace

void RequireDevice(int device) {
  Require(device >= 0 && device < kDeviceCount, "there is no device ", device);
}

int CurrentDevice() { return current_device; }

void SetDevice(int device) {
  RequireDevice(device);
  current_device = device;
}

DeviceScope::~DeviceScope() { current_device = outer_; }

void MakeDefaultStreamsPerThread() { Immortal<Queues>().defaults_are_per_thread = true; }

Stream Resolve(Stream stream) { return &QueueOf(stream); }

Stream CreateStream(int device, Owner owner) {
  RequireDevice(device);
  Stream stream = &Immortal<Queues>().all.emplace_front(Queue{device, owner});
  if (owner == Owner::kProduct) Track(kKind, stream);
  return stream;
}

void DestroyStream(Stream stream) {
  Require(stream != nullptr, "the default stream can't be destroyed");
  Queue& queue = QueueOf(stream);
  Drain(queue);
  queue.destroyed = true;
  if (queue.owner == Owner::kProduct) Untrack(kKind, stream);
}

void RequireStream(Stream stream) {
  const int device = QueueOf(stream).device;
  Require(device == current_device, "the stream is on device ", device,
          ", but the current device is ", current_device);
}

void Enqueue(Stream stream, std::function<void()> work) {
  RequireStream(stream);
  Queue& queue = QueueOf(stream);
  Tasks& tasks = queue.capture != nullptr ? *queue.capture : queue.pending;
  tasks.push_back({CurrentCall(), std::move(work)});
}

void Synchronize(Stream stream) { Drain(QueueOf(stream)); }

void SynchronizeDevice() {
  for (Queue& queue : Immortal<Queues>().all) {
    if (queue.device == current_device) Drain(queue);
  }
}

void BeginCapture(Stream stream) {
  Require(stream != nullptr, "the default stream can't be captured");
  Require(!IsCapturing(stream), "the stream is being captured already");
  QueueOf(stream).capture = &Immortal<Queues>().graphs.emplace_back();
}

Graph EndCapture(Stream stream) {
  Require(IsCapturing(stream), "the stream is not being captured");
  return std::exchange(QueueOf(stream).capture, nullptr);
}

void Replay(Graph graph, Stream stream) {
  Require(graph != nullptr, "there is no graph");
  std::ranges::copy(*static_cast<Tasks*>(graph), std::back_inserter(QueueOf(stream).pending));
}

Graph CaptureOn(Stream stream) { return QueueOf(stream).capture; }

bool IsCapturing(Stream stream) { return CaptureOn(stream) != nullptr; }

bool AnyStreamIsCapturing() {
  return std::ranges::any_of(Immortal<Queues>().all,
                             [](const Queue& queue) { return queue.capture != nullptr; });
}

}  // namespace standin
