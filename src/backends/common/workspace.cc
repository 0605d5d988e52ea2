#include "backends/common/workspace.h"

#include <algorithm>
#include <map>
#include <memory>
#include <thread>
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
  bool in_graph;
};

struct DeviceState {
  std::mutex turn;
  // The last chunk of a stream is in use. Those it outgrew may still have work queued on them,
  // which only a wait could rule out.
  std::map<std::pair<void*, std::thread::id>, std::vector<Chunk>> chunks_by_stream;
};

using Devices = PerDevice<DeviceState>;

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
  bytes = RoundUp(static_cast<std::int64_t>(bytes), kAlignment);
  if (bytes <= given_left_) {
    given_left_ -= bytes;
    return std::exchange(given_, static_cast<char*>(given_) + bytes);
  }

  const auto thread = IsPerThreadStream(stream_) ? std::this_thread::get_id() : std::thread::id{};
  std::vector<Chunk>& chunks = Devices::Get(device_.index()).chunks_by_stream[{stream_, thread}];
  const std::size_t capacity = chunks.empty() ? 0 : chunks.back().bytes;
  if (own_used_ + bytes > capacity) {
    // Room for all that this call has taken, so that the same call never allocates again; and half
    // as much again as before, so that the outgrown chunks add up to at most twice the last.
    constexpr std::int64_t kGranule = std::int64_t{1} << 20U;
    const auto least = static_cast<std::int64_t>(std::max(own_used_ + bytes, capacity / 2 * 3));
    const std::size_t size = RoundUp(least, kGranule);
    chunks.reserve(chunks.size() + 1);
    chunks.push_back({static_cast<char*>(Allocate(size)), size, false});
  }
  Chunk& chunk = chunks.back();
  chunk.in_graph = chunk.in_graph || IsCapturing(stream_);
  return chunk.memory + std::exchange(own_used_, own_used_ + bytes);
}

void* Workspace::Borrow(std::size_t bytes) {
  const std::tuple before(given_, given_left_, own_used_);
  void* memory = Take(bytes);
  std::tie(given_, given_left_, own_used_) = before;
  return memory;
}

Tensor Workspace::TakeTensor(const Tensor::Shape& shape, DataType dtype) {
  Tensor tensor(nullptr, shape, dtype, device_);
  tensor.data() = Take(tensor.numel() * tensor.element_size());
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
    for (auto& entry : state.chunks_by_stream) {
      std::vector<Chunk>& chunks = entry.second;
      for (auto chunk = chunks.end(); chunk != chunks.begin();) {
        if ((--chunk)->in_graph) continue;
        Free(chunk->memory);
        chunk = chunks.erase(chunk);
      }
    }
  }
}

}  // namespace infini::ops::accelerator
