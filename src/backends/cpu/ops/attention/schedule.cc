#include "backends/cpu/ops/attention/schedule.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "backends/cpu/scratch.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu::attention {
namespace {

// In multiply-adds: about three microseconds, the cost of starting the threads.
constexpr double kWorkPerThread = 1e5;
// Reading a key takes as long as this many rows' arithmetic on it.
constexpr std::int64_t kRowsPerRead = 8;
// A split costs a few percent at this length. Their number and rows bound the memory they take.
constexpr std::int64_t kSplitKeys = 256;
constexpr std::int64_t kMostSplits = 64;
constexpr std::int64_t kMostSplitRows = 64;
// With fewer tasks than this for each, threads finish too far apart.
constexpr int kTasksPerThread = 4;

/// How one sequence is divided. Each key head has `tasks` tasks: its blocks, or, if it is
/// `scattered`, the splits of its only block.
struct Division {
  std::int64_t rows;
  std::int64_t splits;
  double work;
  bool scattered = false;
  std::int64_t tasks = 0;
  std::int64_t first_task = 0;
  /// Where the results of scattered splits wait to be merged.
  std::int64_t first_float = 0;
};

/// A thread starts on its own tasks, whose keys its cache may still hold, and then takes others'.
struct alignas(kCacheLineBytes) Queue {
  std::atomic<std::int64_t> next;
  std::int64_t end;
};

class Schedule {
 public:
  Schedule(const AttentionProblem& problem, const Kernels& kernels, std::vector<Division>& storage)
      : problem_(problem), kernels_(kernels), divisions_(storage) {
    Divide();
    Allocate();
  }

  void Append() const {
    if (!problem_.appended) return;
    // By heads, so that sequences which share slots still store in order.
    ParallelFor(key_heads_, 1, [&](std::int64_t begin, std::int64_t end) {
      for (const Sequence& sequence : sequences_) {
        for (auto head = begin; head < end; ++head) {
          kernels_.append(problem_, sequence, head, thread_memory_);
        }
      }
    });
  }

  void Attend() const {
    ParallelFor(threads_, threads_, [&](std::int64_t thread, std::int64_t /*end*/) {
      for (std::int64_t turn = 0; turn < threads_; ++turn) {
        Queue& queue = queues_[thread + turn - (thread + turn < threads_ ? 0 : threads_)];
        for (std::int64_t task = queue.next++; task < queue.end; task = queue.next++) {
          RunTask(task, thread_memory_ + thread * thread_floats_);
        }
      }
    });
  }

  void Gather() const {
    if (scattered_floats_ == 0) return;
    ParallelFor(key_heads_, 1, [&](std::int64_t begin, std::int64_t end) {
      for (const Sequence& sequence : sequences_) {
        const Division& division = divisions_[sequence.index];
        for (auto head = begin; head < end && division.scattered; ++head) {
          const Block block(problem_, sequence, head, 0, division.rows);
          const Partial result = Scattered(block, head, 0);
          for (std::int64_t split = 1; split < division.splits; ++split) {
            kernels_.merge(block, result, Scattered(block, head, split));
          }
          kernels_.finish(block, result);
        }
      }
    });
  }

 private:
  std::int64_t PartialFloats(std::int64_t rows) const {
    return Partial::FloatsFor(rows, Extent(problem_.v, -1));
  }

  void Divide() {
    const std::int64_t group = Extent(problem_.q, -2) / key_heads_;
    const auto depth = static_cast<double>(Extent(problem_.k, -1) + Extent(problem_.v, -1));
    double work = 0;
    divisions_.clear();
    for (const Sequence& sequence : sequences_) {
      const std::int64_t rows = sequence.queries * group;
      const std::int64_t keys = sequence.visible.end - sequence.visible.begin;
      const std::int64_t most = rows > 0 && rows <= kMostSplitRows ? kMostSplits : 1;
      divisions_.push_back(
          {rows, std::clamp<std::int64_t>(DivideRoundingUp(keys, kSplitKeys), 1, most),
           static_cast<double>(rows + kRowsPerRead) * static_cast<double>(keys + 1) * depth});
      work += divisions_.back().work * static_cast<double>(key_heads_);
    }
    threads_ = ThreadsFor(work, kWorkPerThread);
    for (Division& division : divisions_) {
      division.scattered =
          division.splits > 1 && threads_ > 1 && division.work * kTasksPerThread * threads_ > work;
      division.tasks =
          division.scattered ? division.splits : DivideRoundingUp(division.rows, kBlockRows);
      division.first_task = tasks_;
      division.first_float = scattered_floats_;
      tasks_ += key_heads_ * division.tasks;
      if (division.scattered) {
        scattered_floats_ += key_heads_ * division.splits * PartialFloats(division.rows);
      }
    }
    threads_ = static_cast<int>(std::clamp<std::int64_t>(tasks_, 1, threads_));
  }

  void Allocate() {
    thread_floats_ =
        kernels_.workspace_floats + PartialFloats(kBlockRows) + PartialFloats(kMostSplitRows);
    const std::int64_t floats = scattered_floats_ + threads_ * thread_floats_;
    queues_ = static_cast<Queue*>(ThreadScratch(threads_ * std::int64_t{sizeof(Queue)} +
                                                floats * std::int64_t{sizeof(float)}));
    for (int thread = 0; thread < threads_; ++thread) {
      new (queues_ + thread) Queue{tasks_ * thread / threads_, tasks_ * (thread + 1) / threads_};
    }
    scattered_ = reinterpret_cast<float*>(queues_ + threads_);
    thread_memory_ = scattered_ + scattered_floats_;
  }

  Partial Scattered(const Block& block, std::int64_t head, std::int64_t split) const {
    const Division& division = divisions_[block.sequence.index];
    const std::int64_t place = head * division.splits + split;
    return {scattered_ + division.first_float + place * PartialFloats(block.rows), block};
  }

  KeyRange KeysOf(const Block& block, std::int64_t split) const {
    const KeyRange keys = VisibleKeys(problem_.window, block.sequence.keys, block.position,
                                      block.position + block.tokens[block.rows - 1]);
    const std::int64_t splits = divisions_[block.sequence.index].splits;
    if (splits == 1) return keys;
    const std::int64_t length = Padded(DivideRoundingUp(keys.end - keys.begin, splits));
    return {std::min(keys.end, keys.begin + split * length),
            std::min(keys.end, keys.begin + (split + 1) * length)};
  }

  void RunTask(std::int64_t task, float* memory) const {
    const auto found = std::ranges::upper_bound(divisions_, task, {}, &Division::first_task) - 1;
    const Division& division = *found;
    const Sequence& sequence = sequences_[found - divisions_.begin()];
    const std::int64_t head = (task - division.first_task) / division.tasks;
    const std::int64_t part = (task - division.first_task) % division.tasks;
    // From the last block, which under a causal rule is the longest.
    const std::int64_t first_row =
        division.scattered ? 0 : (division.tasks - 1 - part) * kBlockRows;
    const Block block(problem_, sequence, head, first_row,
                      std::min(kBlockRows, division.rows - first_row));
    if (division.scattered) {
      return kernels_.attend(block, KeysOf(block, part), Scattered(block, head, part), memory);
    }
    const Partial result(memory + kernels_.workspace_floats, block);
    kernels_.attend(block, KeysOf(block, 0), result, memory);
    for (std::int64_t split = 1; split < division.splits; ++split) {
      const Partial more(result.maxima + PartialFloats(block.rows), block);
      kernels_.attend(block, KeysOf(block, split), more, memory);
      kernels_.merge(block, result, more);
    }
    kernels_.finish(block, result);
  }

  const AttentionProblem& problem_;
  const Kernels& kernels_;
  const std::span<const Sequence> sequences_ = ReadSequences(problem_);
  const std::int64_t key_heads_ = Extent(problem_.k, -2);
  std::vector<Division>& divisions_;
  int threads_ = 1;
  std::int64_t tasks_ = 0;
  std::int64_t scattered_floats_ = 0;
  std::int64_t thread_floats_ = 0;
  Queue* queues_ = nullptr;
  float* scattered_ = nullptr;
  float* thread_memory_ = nullptr;
};

}  // namespace

void RunBlocks(const AttentionProblem& problem, const Kernels& kernels) {
  thread_local std::vector<Division> storage;
  const Schedule schedule(problem, kernels, storage);
  schedule.Append();
  schedule.Attend();
  schedule.Gather();
}

}  // namespace infini::ops::cpu::attention
