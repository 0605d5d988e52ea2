#include "backends/cpu/threads.h"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <optional>

#include "backends/cpu/float_mode.h"
#include "backends/cpu/process.h"
#include "backends/cpu/team_ledger.h"
#include "core/errors.h"
#include "infini/ops/settings.h"

namespace infini::ops {
namespace {

// Far above any machine.
constexpr int kMostThreads = 1024;

std::atomic<int> fixed_thread_count = 0;

// A child of fork() would wait for ever for the threads of libgomp's pool, which it doesn't have.
// The hooks below come too late if the fork was before this library was loaded.
bool pool_may_be_stale = cpu::InheritedOpenMpThroughFork();

// The threads that libgomp keeps for this one's next team, itself included.
thread_local int pool_size = 1;
// glibc allocates a library's thread-local data at its first use, and aborts if it can't. For the
// thread that loads us, that use is now.
[[maybe_unused]] const int first_pool_size = *static_cast<volatile int*>(&pool_size);

thread_local cpu::TeamLedger ledger;
using Clock = cpu::TeamLedger::Clock;
thread_local std::optional<Clock::duration> steady_shortest_job;

// Not linked: the libgomp that PyTorch 2.5 brings lacks it, and this library would fail to load.
const auto pause_openmp = reinterpret_cast<decltype(&omp_pause_resource_all)>(
    dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));

/// With the pool dissolved before a fork, parent and child each start a new one.
void DissolvePool() {
  pause_openmp(omp_pause_soft);
  pool_size = 1;
}

void AvoidPool() { pool_may_be_stale = true; }

[[maybe_unused]] const int fork_hook = pause_openmp ? pthread_atfork(DissolvePool, nullptr, nullptr)
                                                    : pthread_atfork(nullptr, nullptr, AvoidPool);

int DefaultThreadCount() {
  static const int quota =
      std::getenv("OMP_NUM_THREADS") ? kMostThreads : cpu::CgroupCpuQuota().value_or(kMostThreads);
  return std::min(omp_get_max_threads(), quota);
}

/// Always all the threads, since libgomp ends those that a smaller team leaves out; but only as
/// many as there is room for, since it ends the process when it can't start one.
int TeamSize() {
  const int wanted = NumThreads();
  pool_size =
      wanted <= pool_size ? wanted : pool_size + cpu::RoomForOpenMpThreads(wanted - pool_size);
  return pool_size;
}

/// Calls `body(worker, workers)` on each of up to `threads` threads.
template <class Body>
void ForkAndJoin(int threads, const Body& body) {
  std::exception_ptr failure;
  const int team = TeamSize();
  alignas(cpu::kCacheLineBytes) std::atomic<Clock::rep> worked = 0;
  const Clock::time_point fork = Clock::now();
#pragma omp parallel num_threads(team)
  {
    const int workers = std::min(threads, omp_get_num_threads());
    try {
      const cpu::IeeeFloatMode mode;
      if (const int worker = omp_get_thread_num(); worker < workers) {
        const Clock::time_point start = Clock::now();
        body(worker, workers);
        worked += (Clock::now() - start).count();
      }
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  const Clock::time_point join = Clock::now();
  ledger.Record(Clock::duration(worked) - (join - fork), join);
  if (failure) std::rethrow_exception(failure);
}

std::int64_t StartOfShare(std::int64_t count, std::int64_t share, std::int64_t shares) {
  return count / shares * share + std::min(share, count % shares);
}

}  // namespace

int NumThreads() {
  if (pool_may_be_stale) return 1;
  const int fixed = fixed_thread_count.load(std::memory_order_relaxed);
  return fixed > 0 ? fixed : DefaultThreadCount();
}

void SetNumThreads(int count) {
  if (count < 0 || count > kMostThreads) {
    RefuseValue("the thread count is ", count, "; expected 0 to ", kMostThreads);
  }
  fixed_thread_count = count;
  ledger = {};  // It was about another team.
}

int cpu::ThreadsFor(double work, double work_per_thread, std::int64_t parts) {
  if (work < 2 * work_per_thread || parts <= 1 || omp_in_parallel()) return 1;
  const double grains = work / work_per_thread;
  if (grains * grain::kTime < steady_shortest_job.value_or(ledger.ShortestJob(Clock::now())))
    return 1;
  const std::int64_t most = std::min<std::int64_t>(NumThreads(), parts);
  return static_cast<int>(std::min(grains, static_cast<double>(most)));
}

cpu::SteadyThreadCounts::SteadyThreadCounts() {
  steady_shortest_job = ledger.ShortestJob(Clock::now());
}

cpu::SteadyThreadCounts::~SteadyThreadCounts() { steady_shortest_job.reset(); }

void cpu::Job::RunInEvenShares(std::int64_t count, int threads) const {
  if (threads == 1 || count == 1) {
    const IeeeFloatMode mode;
    return call_(body_, 0, count, 0);
  }
  ForkAndJoin(threads, [&](int worker, int workers) {
    const std::int64_t begin = StartOfShare(count, worker, workers);
    const std::int64_t end = StartOfShare(count, worker + 1, workers);
    if (begin < end) call_(body_, begin, end, worker);
  });
}

void cpu::Job::RunOneByOne(std::int64_t count, int threads) const {
  if (threads == 1 || count <= threads) return RunInEvenShares(count, threads);
  // With more threads, some share a queue: nothing is allocated, so nothing can fail.
  constexpr int kMostQueues = 128;
  struct alignas(kCacheLineBytes) Queue {
    std::int64_t next;
    std::int64_t end;
  } queues[kMostQueues];
  const int shares = std::min(threads, kMostQueues);
  for (int i = 0; i < shares; ++i) {
    queues[i] = {StartOfShare(count, i, shares), StartOfShare(count, i + 1, shares)};
  }
  ForkAndJoin(threads, [&](int worker, int /*workers*/) {
    for (int turn = 0; turn < shares; ++turn) {
      Queue& queue = queues[(worker + turn) % shares];
      const std::atomic_ref next(queue.next);
      // Looking first leaves the line of an empty queue shared.
      while (next < queue.end) {
        if (const std::int64_t task = next++; task < queue.end)
          call_(body_, task, task + 1, worker);
      }
    }
  });
}

}  // namespace infini::ops
