#ifndef INFINI_OPS_BACKENDS_CPU_SCRATCH_H_
#define INFINI_OPS_BACKENDS_CPU_SCRATCH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "core/layout.h"

namespace infini::ops::cpu {

inline constexpr std::int64_t kCacheLineBytes = 64;

inline constexpr std::size_t kLargestAllocation = std::size_t{1} << 62U;

/// Memory aligned to a cache line, and on huge pages as far as it fills them.
std::shared_ptr<void> AllocateAligned(std::int64_t bytes);

/// The size of `count` elements of each type. Throws `std::bad_alloc` if no memory is that large.
template <class... Ts>
std::int64_t BytesOf(std::int64_t count) {
  constexpr std::size_t kEach = (sizeof(Ts) + ...);
  if (static_cast<std::size_t>(count) > kLargestAllocation / kEach) throw std::bad_alloc();
  return count * static_cast<std::int64_t>(kEach);
}

/// Working memory for as long as this lives: `bytes`, aligned to a cache line, for each of
/// `workers` threads. Throws `std::bad_alloc`, so a kernel takes all of it before its first write.
///
/// It comes from a stack that the calling thread keeps for later calls, so make it a local variable
/// or a member of one. A kernel that holds scratch may call another.
class Scratch {
 public:
  explicit Scratch(std::int64_t bytes, int workers = 1) : workers_(workers) {
    if (bytes != 0) Take(bytes);
  }
  ~Scratch() {
    if (stack_) Release();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  int workers() const { return workers_; }

  /// Null if there are no bytes.
  template <class T = void>
  T* Of(int worker = 0) const {
    return stack_ ? static_cast<T*>(buffers_[worker].memory.get()) : nullptr;
  }

  /// Gives back what every thread keeps. One that is in a call does so when the call ends.
  static void FreeAll();

 private:
  class Stack;

  /// Each worker has its own, whose lines then stay in that worker's cache from call to call.
  struct Buffer {
    std::shared_ptr<void> memory;
    std::int64_t capacity = 0;
  };

  void Take(std::int64_t bytes);
  void Release();

  int workers_;
  Stack* stack_ = nullptr;
  const Buffer* buffers_ = nullptr;
};

/// Cuts a worker's scratch into parts of these sizes that each start a cache line.
template <std::size_t kCount>
class ScratchParts {
 public:
  explicit ScratchParts(const std::int64_t (&sizes)[kCount]) {
    for (std::size_t i = 0; i < kCount; ++i) {
      starts_[i] = bytes_;
      bytes_ += RoundUp(sizes[i], kCacheLineBytes);
    }
  }

  std::int64_t bytes() const { return bytes_; }

  std::array<void*, kCount> In(void* memory) const {
    std::array<void*, kCount> parts;
    for (std::size_t i = 0; i < kCount; ++i) parts[i] = static_cast<char*>(memory) + starts_[i];
    return parts;
  }

 private:
  std::int64_t starts_[kCount];
  std::int64_t bytes_ = 0;
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_SCRATCH_H_
