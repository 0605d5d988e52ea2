#include "backends/cpu/ops/attention/schedule.h"

#include <algorithm>
#include <atomic>
#include <new>

#include "backends/cpu/ops/attention/plan.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu::attention {
namespace {

// About three microseconds of copying, the cost of starting the threads.
constexpr double kAppendedPerThread = 16384;

struct alignas(kCacheLineBytes) Counter {
  std::atomic<std::int64_t> next;
  std::int64_t end;
};

class Schedule {
 public:
  Schedule(const AttentionProblem& problem, const Kernels& kernels)
      : problem_(problem), kernels_(kernels), plan_(problem) {
    const int threads = plan_.threads;
    const std::int64_t counters = threads + plan_.scattered_blocks;
    const std::int64_t floats = plan_.scattered_floats + threads * thread_floats_;
    queues_ = static_cast<Counter*>(ThreadScratch(counters * std::int64_t{sizeof(Counter)} +
                                                  floats * std::int64_t{sizeof(float)}));
    for (int i = 0; i < threads; ++i) {
      new (queues_ + i) Counter{plan_.tasks * i / threads, plan_.tasks * (i + 1) / threads};
    }
    for (std::int64_t i = threads; i < counters; ++i) new (queues_ + i) Counter{};
    finished_splits_ = queues_ + threads;
    scattered_ = reinterpret_cast<float*>(queues_ + counters);
  }

  void Append(const AppendedTokens& tokens) const {
    const auto elements = static_cast<double>(tokens.k.numel() + tokens.v.numel());
    const int threads = std::min(plan_.threads, ThreadsFor(elements, kAppendedPerThread));
    const std::int64_t heads = Extent(tokens.k, 2);
    // By heads, so that sequences which share a slot still store in order.
    ParallelFor(threads, threads, [&](std::int64_t first, std::int64_t end) {
      for (const Sequence& sequence : plan_.sequences) {
        for (auto head = heads * first / threads; head < heads * end / threads; ++head) {
          kernels_.append(problem_, sequence, head, MemoryOf(first));
        }
      }
    });
  }

  /// A thread starts on its own tasks, whose keys its cache may still hold, and then takes others'.
  void Attend() const {
    ParallelFor(plan_.threads, plan_.threads, [&](std::int64_t thread, std::int64_t /*end*/) {
      for (int turn = 0; turn < plan_.threads; ++turn) {
        Counter& queue = queues_[(static_cast<int>(thread) + turn) % plan_.threads];
        // Looking first leaves the line of an empty queue shared.
        while (queue.next < queue.end) {
          const std::int64_t index = queue.next++;
          if (index >= queue.end) break;
          const Task task = plan_[index];
          const Block block(problem_, task.sequence, task.shape);
          task.split == Task::kAllSplits ? RunWhole(task, block, MemoryOf(thread))
                                         : RunSplit(task, block, MemoryOf(thread));
        }
      }
    });
  }

 private:
  float* MemoryOf(std::int64_t thread) const {
    return scattered_ + plan_.scattered_floats + thread * thread_floats_;
  }

  void RunWhole(const Task& task, const Block& block, float* memory) const {
    const Partial result(memory + kernels_.workspace_floats, block, 0);
    const Partial more(memory + kernels_.workspace_floats, block, 1);
    kernels_.attend(block, KeysOfSplit(block, 0, task.splits), result, memory);
    for (std::int64_t split = 1; split < task.splits; ++split) {
      kernels_.attend(block, KeysOfSplit(block, split, task.splits), more, memory);
      kernels_.merge(block, result, more);
    }
    kernels_.finish(block, result);
  }

  /// The thread that finishes last merges, in the order that `RunWhole` does.
  void RunSplit(const Task& task, const Block& block, float* memory) const {
    const auto result_of = [&](std::int64_t split) {
      return Partial(scattered_ + task.first_float, block, split);
    };
    const KeyRange keys = KeysOfSplit(block, task.split, task.splits);
    kernels_.attend(block, keys, result_of(task.split), memory);
    if (++finished_splits_[task.scattered_block].next < task.splits) return;
    for (std::int64_t split = 1; split < task.splits; ++split) {
      kernels_.merge(block, result_of(0), result_of(split));
    }
    kernels_.finish(block, result_of(0));
  }

  const AttentionProblem& problem_;
  const Kernels& kernels_;
  const Plan plan_;
  const std::int64_t thread_floats_ =
      kernels_.workspace_floats + 2 * Partial::FloatsFor(kBlockRows, Extent(problem_.v, -1));
  Counter* queues_;
  Counter* finished_splits_;
  float* scattered_;
};

}  // namespace

void RunBlocks(const AttentionProblem& problem, const Kernels& kernels) {
  const Schedule schedule(problem, kernels);
  if (problem.appended) schedule.Append(*problem.appended);
  schedule.Attend();
}

}  // namespace infini::ops::cpu::attention
