#ifndef INFINI_OPS_BACKENDS_CPU_SCRATCH_H_
#define INFINI_OPS_BACKENDS_CPU_SCRATCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>

namespace infini::ops::cpu {

inline constexpr std::int64_t kCacheLineBytes = 64;

inline constexpr std::size_t kLargestAllocation = std::size_t{1} << 62U;

/// Memory aligned to a cache line, and on huge pages as far as it fills them.
std::shared_ptr<void> AllocateAligned(std::int64_t bytes);

/// This thread's working memory, aligned to a cache line. It is valid until the next request.
void* ThreadScratch(std::int64_t bytes);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_SCRATCH_H_
