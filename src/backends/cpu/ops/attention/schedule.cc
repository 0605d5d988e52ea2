#include "backends/cpu/ops/attention/schedule.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "backends/cpu/ops/attention/order.h"
#include "backends/cpu/ops/attention/plan.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu::attention {
namespace {

// About three microseconds of copying, the cost of starting the threads.
constexpr double kAppendedPerThread = 16384;

struct alignas(kCacheLineBytes) Counter {
  std::atomic<std::int64_t> value = 0;
};

class Schedule {
 public:
  Schedule(const AttentionProblem& problem, const Kernels& kernels)
      : problem_(problem), kernels_(kernels), plan_(problem) {
    std::uninitialized_default_construct_n(finished_splits_, plan_.scattered_blocks);
  }

  void Append(const AppendedTokens& tokens) const {
    const auto elements = static_cast<double>(tokens.k.numel() + tokens.v.numel());
    const int threads = std::min(plan_.threads, ThreadsFor(elements, kAppendedPerThread));
    const std::int64_t heads = Extent(tokens.k, 2);
    // By heads, so that sequences which share a slot still store in order.
    ParallelFor(threads, threads, [&](std::int64_t first, std::int64_t end) {
      for (const Sequence& sequence : plan_.sequences) {
        for (auto head = heads * first / threads; head < heads * end / threads; ++head) {
          kernels_.append(problem_, sequence, head, workspaces_.Of<float>(static_cast<int>(first)));
        }
      }
    });
  }

  void Attend() const {
    ParallelTasks(plan_.tasks, workspaces_, [&](std::int64_t index, void* memory) {
      const Task task = plan_[index];
      const Block block(problem_, task.sequence, task.shape);
      task.split == Task::kAllSplits ? RunWhole(block, static_cast<float*>(memory))
                                     : RunSplit(task, block, static_cast<float*>(memory));
    });
  }

 private:
  void RunWhole(const Block& block, float* memory) const {
    const Partial result(memory + kernels_.workspace_floats, block, 0);
    kernels_.attend(block, block.Keys(), result, memory);
    kernels_.finish(block, result, memory);
  }

  /// The thread that finishes last merges.
  void RunSplit(const Task& task, const Block& block, float* memory) const {
    const auto result_of = [&](std::int64_t split) {
      return Partial(scattered_ + task.first_float, block, split);
    };
    const KeyRange keys = KeyCuts(block.sequence).Split(block.Keys(), task.split);
    kernels_.attend(block, keys, result_of(task.split), memory);
    if (++finished_splits_[task.scattered_block].value < task.splits) return;
    for (std::int64_t split = 1; split < task.splits; ++split) {
      kernels_.merge(block, result_of(0), result_of(split));
    }
    kernels_.finish(block, result_of(0), memory);
  }

  const AttentionProblem& problem_;
  const Kernels& kernels_;
  const Plan plan_;
  const Scratch workspaces_{BytesOf<float>(kernels_.workspace_floats +
                                           Partial::FloatsFor(kBlockRows, Extent(problem_.v, -1))),
                            plan_.threads};
  const Scratch shared_{BytesOf<Counter>(plan_.scattered_blocks) +
                        BytesOf<float>(plan_.scattered_floats)};
  Counter* const finished_splits_ = shared_.Of<Counter>();
  float* const scattered_ = reinterpret_cast<float*>(finished_splits_ + plan_.scattered_blocks);
};

}  // namespace

void RunBlocks(const AttentionProblem& problem, const Kernels& kernels) {
  const Schedule schedule(problem, kernels);
  if (problem.appended) schedule.Append(*problem.appended);
  schedule.Attend();
}

}  // namespace infini::ops::cpu::attention
