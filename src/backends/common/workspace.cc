#include "backends/common/workspace.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/common/per_device.h"
#include "core/layout.h"

namespace infini::ops::accelerator {
namespace {

struct Chunk {
  char* memory;
  std::size_t bytes;
};

/// Work that runs in order, and so can share scratch: a stream's, or its part of one graph.
struct ScratchOwner {
  void* stream;
  std::uint64_t thread;
  std::optional<std::uint64_t> capture;

  bool operator<(const ScratchOwner& other) const {
    return std::tie(stream, thread, capture) < std::tie(other.stream, other.thread, other.capture);
  }
};

struct DeviceState {
  std::mutex turn;
  // The last chunk of an owner is in use. Those it outgrew may still have work queued on them,
  // which only a wait could rule out.
  std::map<ScratchOwner, std::vector<Chunk>> chunks_by_owner;
};

using Devices = PerDevice<DeviceState>;

/// Far more than any device has, and far from an overflow in sums of sizes.
constexpr std::size_t kMostScratchBytes = std::size_t{1} << 56U;

/// Never used twice, unlike a thread's id: work may still be queued when its thread ends.
std::uint64_t NumberOfThread() {
  static std::atomic<std::uint64_t> count;
  thread_local const std::uint64_t number = ++count;
  return number;
}

}  // namespace

Workspace::Workspace(const Device& device, const Handle& handle)
    : device_(device),
      stream_(handle.stream()),
      scope_(device.index()),
      turn_(Devices::Get(device.index()).turn),
      given_(handle.workspace()),
      given_left_(given_ ? handle.workspace_size_in_bytes() : 0) {
  if (!std::align(kAlignment, 0, given_, given_left_)) given_left_ = 0;
  given_left_ -= given_left_ % kAlignment;
}

void* Workspace::Take(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (bytes > kMostScratchBytes) throw std::bad_alloc();
  bytes = RoundUp(static_cast<std::int64_t>(bytes), kAlignment);
  if (bytes <= given_left_) {
    given_left_ -= bytes;
    return std::exchange(given_, static_cast<char*>(given_) + bytes);
  }

  const auto thread = IsPerThreadStream(stream_) ? NumberOfThread() : 0;
  const ScratchOwner owner{stream_, thread, CaptureOn(stream_)};
  std::vector<Chunk>& chunks = Devices::Get(device_.index()).chunks_by_owner[owner];
  const std::size_t capacity = chunks.empty() ? 0 : chunks.back().bytes;
  if (own_used_ + bytes > capacity) {
    // Room for all that this call has taken, so that the same call never allocates again; and half
    // as much again as before, so that the outgrown chunks add up to at most twice the last.
    const auto least = static_cast<std::int64_t>(std::max(own_used_ + bytes, capacity / 2 * 3));
    // A program has few streams, but may have thousands of graphs.
    const std::size_t size = RoundUp(least, owner.capture ? kAlignment : 1U << 20U);
    chunks.reserve(chunks.size() + 1);
    chunks.push_back({static_cast<char*>(Allocate(size)), size});
  }
  return chunks.back().memory + std::exchange(own_used_, own_used_ + bytes);
}

void* Workspace::Borrow(std::size_t bytes) {
  const Scope step(*this);
  return Take(bytes);
}

Tensor Workspace::TakeTensor(const Tensor::Shape& shape, DataType dtype) {
  Tensor tensor(nullptr, shape, dtype, device_);
  tensor.data() =
      Take(std::min<std::size_t>(tensor.numel(), kMostScratchBytes + 1) * tensor.element_size());
  return tensor;
}

std::size_t Workspace::Affordable(std::size_t wanted) const {
  return given_ ? std::min(wanted, given_left_) : wanted;
}

void Workspace::ReleaseScratch() {
  for (const int index : Devices::Devices()) {
    const DeviceScope scope(index);
    DeviceState& state = Devices::Get(index);
    const std::scoped_lock turn(state.turn);
    SynchronizeDevice();
    for (auto& [owner, chunks] : state.chunks_by_owner) {
      if (owner.capture) continue;
      for (; !chunks.empty(); chunks.pop_back()) Free(chunks.back().memory);
    }
  }
}

}  // namespace infini::ops::accelerator
