#include "backends/cpu/ops/attention/plan.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "backends/cpu/ops/attention/order.h"
#include "backends/cpu/threads.h"
#include "ops/attention/sequences.h"

namespace infini::ops::cpu::attention {
namespace {

// In multiply-adds: about three microseconds, the cost of starting the threads.
constexpr double kWorkPerThread = 1e5;
// Reading a key takes as long as this many rows' arithmetic on it.
constexpr std::int64_t kRowsPerRead = 8;
// Bounds the memory of scattered splits.
constexpr std::int64_t kMostSplitRows = 64;
// With one, a thread that is held up delays the call; with more, blocks have fewer heads.
constexpr int kTasksPerThread = 2;

}  // namespace

Plan::Plan(const AttentionProblem& problem)
    : problem_(problem),
      key_heads_(Extent(problem.k, -2)),
      memory_(BytesOf<Sequence, Division>(BatchSize(problem))) {
  const auto batch = static_cast<std::size_t>(BatchSize(problem));
  sequences = {memory_.Of<Sequence>(), batch};
  divisions_ = {reinterpret_cast<Division*>(sequences.data() + batch), batch};
  double work = 0;
  for (std::size_t i = 0; i < batch; ++i) {
    std::construct_at(&sequences[i], ReadSequence(problem, static_cast<std::int64_t>(i)));
    work += std::construct_at(&divisions_[i], Measure(sequences[i]))->work;
  }
  threads = ThreadsFor(work, kWorkPerThread);
  const double tasks_per_work = threads > 1 ? kTasksPerThread * threads / work : 0;
  for (Division& division : divisions_) {
    Divide(division, std::lround(division.work * tasks_per_work));
  }
  threads = static_cast<int>(std::clamp<std::int64_t>(tasks, 1, threads));
}

Plan::Division Plan::Measure(const Sequence& sequence) const {
  Division division;
  division.rows = sequence.queries * (Extent(problem_.q, -2) / key_heads_);
  if (division.rows == 0) return division;
  const KeyRange visible = VisibleKeys(problem_.window, sequence);
  const std::int64_t keys = visible.end - visible.begin;
  division.splits = KeyCuts(sequence).SplitsIn(visible);
  const std::int64_t width = key_heads_ * (Extent(problem_.k, -1) + Extent(problem_.v, -1));
  division.work = static_cast<double>(division.rows + kRowsPerRead) *
                  static_cast<double>(keys + 1) * static_cast<double>(width);
  return division;
}

void Plan::Divide(Division& division, std::int64_t wanted_tasks) {
  division.first_task = tasks;
  if (division.rows == 0) return;
  const std::int64_t most_heads = division.rows < kManyRows ? kBlockRows / division.rows : 1;
  const std::int64_t fewest_blocks = DivideRoundingUp(key_heads_, most_heads);
  division.scattered =
      division.splits > 1 && division.rows <= kMostSplitRows && wanted_tasks > fewest_blocks;
  const std::int64_t tasks_per_block = division.scattered ? division.splits : 1;
  const std::int64_t wanted_blocks = DivideRoundingUp(wanted_tasks, tasks_per_block);
  division.heads_per_block = DivideRoundingUp(key_heads_, std::max(fewest_blocks, wanted_blocks));
  division.head_blocks = DivideRoundingUp(key_heads_, division.heads_per_block);
  division.row_blocks = DivideRoundingUp(division.rows, kBlockRows);
  tasks += division.head_blocks * division.row_blocks * tasks_per_block;
  if (!division.scattered) return;

  division.floats_per_block =
      division.splits *
      Partial::FloatsFor(division.heads_per_block * division.rows, Extent(problem_.v, -1));
  division.first_scattered_block = scattered_blocks;
  division.first_float = scattered_floats;
  scattered_blocks += division.head_blocks;
  scattered_floats += division.head_blocks * division.floats_per_block;
}

Task Plan::operator[](std::int64_t task) const {
  const auto found = std::ranges::upper_bound(divisions_, task, {}, &Division::first_task) - 1;
  const Division& division = *found;
  task -= division.first_task;
  // Neighbouring tasks, which one thread tends to take, read neighbouring or the same keys.
  const std::int64_t head_block =
      division.scattered ? task % division.head_blocks : task / division.row_blocks;
  const std::int64_t first_head = head_block * division.heads_per_block;
  // From the last rows, which under a causal rule take longest.
  const std::int64_t first_row =
      division.scattered ? 0 : ((head_block + 1) * division.row_blocks - 1 - task) * kBlockRows;
  return {sequences[found - divisions_.begin()],
          {first_head, std::min(division.heads_per_block, key_heads_ - first_head), first_row,
           std::min(kBlockRows, division.rows - first_row)},
          division.scattered ? task / division.head_blocks : Task::kAllSplits,
          division.splits,
          division.first_scattered_block + head_block,
          division.first_float + head_block * division.floats_per_block};
}

}  // namespace infini::ops::cpu::attention
