#include "backends/cpu/scratch.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>
#include <set>
#include <vector>

namespace infini::ops::cpu {
namespace {

constexpr std::int64_t kPageBytes = 4096;
constexpr std::int64_t kHugePageBytes = std::int64_t{2} << 20U;

/// Guards the list of all stacks. A fork waits for it, or the child could never take it.
std::mutex stacks_mutex;

void LockStacks() { stacks_mutex.lock(); }
void UnlockStacks() { stacks_mutex.unlock(); }

[[maybe_unused]] const int stacks_fork_hook =
    pthread_atfork(LockStacks, UnlockStacks, UnlockStacks);

}  // namespace

std::shared_ptr<void> AllocateAligned(std::int64_t bytes) {
  const bool is_huge = bytes >= kHugePageBytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_huge ? kHugePageBytes : kCacheLineBytes, bytes) != 0) {
    throw std::bad_alloc();
  }
  if (is_huge) madvise(memory, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  return {memory, std::free};
}

/// One thread's scratch. Each level of nesting has its own buffers, so one can grow while those
/// under it are in use.
class Scratch::Stack {
 public:
  Stack() {
    const std::lock_guard lock(stacks_mutex);
    All().insert(this);
  }
  ~Stack() {
    const std::lock_guard lock(stacks_mutex);
    All().erase(this);
  }
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;

  static void FreeAll() {
    const std::lock_guard lock(stacks_mutex);
    for (Stack* stack : All()) {
      stack->is_unwanted_ = true;
      if (stack->in_use_.try_lock()) stack->Unlock();
    }
  }

  const Buffer* Push(std::int64_t bytes, std::size_t workers) {
    if (depth_ == 0) in_use_.lock();
    ++depth_;
    try {
      if (levels_.size() < depth_) levels_.emplace_back();
      std::vector<Buffer>& buffers = levels_[depth_ - 1];
      if (buffers.size() < workers) buffers.resize(workers);
      for (std::size_t i = 0; i < workers; ++i) {
        if (buffers[i].capacity < bytes) Grow(buffers[i], bytes);
      }
      return buffers.data();
    } catch (...) {
      // A call that failed for lack of memory keeps none.
      is_unwanted_ = true;
      Pop();
      throw;
    }
  }

  void Pop() {
    if (--depth_ == 0) Unlock();
  }

 private:
  /// Never destroyed: threads may outlive `main`.
  static std::set<Stack*>& All() {
    static auto* const stacks = new std::set<Stack*>;
    return *stacks;
  }

  static void Grow(Buffer& buffer, std::int64_t bytes) {
    // On small pages, a block sized to the L2 cache lands unevenly on its sets and evicts itself.
    const std::int64_t size =
        RoundUp(bytes, bytes > kHugePageBytes / 8 ? kHugePageBytes : kPageBytes);
    buffer = {};
    buffer = {AllocateAligned(size), size};
  }

  void Unlock() {
    if (is_unwanted_) {
      is_unwanted_ = false;
      levels_.clear();
    }
    in_use_.unlock();
  }

  std::vector<std::vector<Buffer>> levels_;
  std::size_t depth_ = 0;
  std::mutex in_use_;
  std::atomic<bool> is_unwanted_ = false;
};

void Scratch::Take(std::int64_t bytes) {
  if (static_cast<std::size_t>(bytes) > kLargestAllocation) throw std::bad_alloc();
  // On the heap, where the list still finds it in a child of fork() that lacks this thread.
  thread_local const auto stack = std::make_unique<Stack>();
  buffers_ = stack->Push(bytes, workers_);
  stack_ = stack.get();
}

void Scratch::Release() { stack_->Pop(); }

void Scratch::FreeAll() {
  Stack::FreeAll();
  // Buffers of up to 32 MiB may have come from the heap, which would keep them.
  malloc_trim(0);
}

}  // namespace infini::ops::cpu
