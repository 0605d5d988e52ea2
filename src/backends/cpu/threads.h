#ifndef INFINI_OPS_BACKENDS_CPU_THREADS_H_
#define INFINI_OPS_BACKENDS_CPU_THREADS_H_

#include <cstddef>
#include <cstdint>

#include "backends/cpu/grain.h"

namespace infini::ops::cpu {

/// How many threads a job is worth, given its size and the least that pays for one thread.
int ThreadsFor(double work, double work_per_thread);

void ParallelFor(std::int64_t count, int threads,
                 void (*body)(const void* context, std::int64_t begin, std::int64_t end),
                 const void* context);

/// Splits `[0, count)` evenly, and calls `body(begin, end)` once on each of up to `threads`
/// threads.
template <class Body>
void ParallelFor(std::int64_t count, int threads, const Body& body) {
  const auto call = [](const void* context, std::int64_t begin, std::int64_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  ParallelFor(count, threads, call, &body);
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_THREADS_H_
