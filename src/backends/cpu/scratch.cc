#include "backends/cpu/scratch.h"

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "core/layout.h"

namespace infini::ops::cpu {

namespace {

constexpr std::int64_t kHugePageBytes = std::int64_t{2} << 20U;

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

void* ThreadScratch(std::int64_t bytes) {
  constexpr std::int64_t kPageBytes = 4096;
  thread_local std::shared_ptr<void> memory;
  thread_local std::int64_t capacity = 0;
  if (bytes <= capacity) return memory.get();

  // On small pages, a block sized to the L2 cache lands unevenly on its sets and evicts itself.
  const std::int64_t size =
      RoundUp(bytes, bytes > kHugePageBytes / 8 ? kHugePageBytes : kPageBytes);
  capacity = 0;
  memory.reset();
  memory = AllocateAligned(size);
  capacity = size;
  return memory.get();
}

}  // namespace infini::ops::cpu
