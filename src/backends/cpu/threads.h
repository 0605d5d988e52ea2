#ifndef INFINI_OPS_BACKENDS_CPU_THREADS_H_
#define INFINI_OPS_BACKENDS_CPU_THREADS_H_

// Fork and join. A job may get fewer threads than it asks for, and gets one inside another job.
// What a body throws reaches the caller, once all threads have ended.

#include <cstdint>
#include <limits>

#include "backends/cpu/grain.h"
#include "backends/cpu/scratch.h"

namespace infini::ops::cpu {

/// How many threads a job is worth, given its size, the least that pays for one thread, and the
/// number of parts that it comes in. That least should take about `grain::kTime`: on a busy
/// machine, the answer depends on how long the job is.
int ThreadsFor(double work, double work_per_thread,
               std::int64_t parts = std::numeric_limits<std::int64_t>::max());

/// While this lives, `ThreadsFor` keeps to its answers on this thread. So of several equal jobs,
/// only the first can run out of scratch.
class SteadyThreadCounts {
 public:
  SteadyThreadCounts();
  ~SteadyThreadCounts();
  SteadyThreadCounts(const SteadyThreadCounts&) = delete;
  SteadyThreadCounts& operator=(const SteadyThreadCounts&) = delete;
};

/// A lambda that runs items `begin` to `end` on the thread with number `worker`, without its type.
class Job {
 public:
  template <class Body>
  explicit Job(const Body& body)
      : body_(&body),
        call_([](const void* erased, std::int64_t begin, std::int64_t end, int worker) {
          (*static_cast<const Body*>(erased))(begin, end, worker);
        }) {}

  void RunInEvenShares(std::int64_t count, int threads) const;
  void RunOneByOne(std::int64_t count, int threads) const;

 private:
  const void* body_;
  void (*call_)(const void* body, std::int64_t begin, std::int64_t end, int worker);
};

/// Splits `[0, count)` evenly, and calls `body(begin, end)` once on each of up to `threads`
/// threads.
template <class Body>
void ParallelFor(std::int64_t count, int threads, const Body& body) {
  Job([&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    body(begin, end);
  }).RunInEvenShares(count, threads);
}

/// The same on the workers of `scratch`, as `body(begin, end, that worker's memory)`.
template <class Body>
void ParallelFor(std::int64_t count, const Scratch& scratch, const Body& body) {
  Job([&](std::int64_t begin, std::int64_t end, int worker) {
    body(begin, end, scratch.Of(worker));
  }).RunInEvenShares(count, scratch.workers());
}

/// For uneven work: calls `body(task, that worker's memory)` for each task in `[0, count)`.
///
/// A worker goes in order through its even share, whose data its cache may still hold from the last
/// call, and then takes what is left of the others'.
template <class Body>
void ParallelTasks(std::int64_t count, const Scratch& scratch, const Body& body) {
  Job([&](std::int64_t begin, std::int64_t end, int worker) {
    for (std::int64_t task = begin; task < end; ++task) body(task, scratch.Of(worker));
  }).RunOneByOne(count, scratch.workers());
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_THREADS_H_
