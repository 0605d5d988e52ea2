#include <algorithm>
#include <cstdint>

#include "backends/cuda/ops/attention/prefill.cuh"
// Second, so that the maths in ops/ is read as device code.
#include "backends/cuda/cudnn/guards.h"

namespace infini::ops::cuda::cudnn {
namespace {

using namespace attention;

INFINI_OPS_KERNEL_INLINE bool AnyInBlock(bool holds) {
  return BlockReduce(holds ? 1 : 0, Greatest{}) != 0;
}

struct TableMaker {
  Sequences sequences;
  Operand q;
  Operand out;
  KeyWindow window;
  Tables tables;
  std::int64_t count;
  std::int64_t rounded_count;
  std::int64_t pages_per_sequence;
  std::int64_t page_size;
  bool packs_queries;
  bool packs_keys;

  /// Whether packed sequences follow each other. A bad prefix sum can break that for good ones.
  INFINI_OPS_KERNEL_INLINE bool AreInOrder() const {
    bool overlap = false;
#pragma unroll 1
    for (std::int64_t index = threadIdx.x + 1; index < count; index += kBlockThreads) {
      const Sequence before = sequences[index - 1];
      const Sequence after = sequences[index];
      overlap = overlap || (packs_keys && after.keys.begin < before.keys.end) ||
                (packs_queries && after.first_query < before.first_query + before.queries);
    }
    return !AnyInBlock(overlap);
  }

  INFINI_OPS_KERNEL_INLINE bool SeesKeys(const Sequence& sequence, std::int64_t query) const {
    const std::int64_t position = sequence.first_position + query;
    const KeyRange seen = VisibleKeys(window, sequence.keys, position, position);
    return seen.begin < seen.end;
  }

  /// False if a page that some query sees is out of range. Entries that none sees may hold
  /// anything, so the nearest that one does see takes their place.
  INFINI_OPS_KERNEL_INLINE bool ListPages(const Sequence& sequence, bool is_given) const {
    const KeyRange seen = VisibleKeys(window, sequence.keys, sequence.first_position,
                                      sequence.first_position + sequence.queries - 1);
    bool has_bad_page = false;
#pragma unroll 1
    for (std::int64_t at = threadIdx.x; at < pages_per_sequence; at += kBlockThreads) {
      const std::int64_t key = at * page_size < seen.begin ? seen.begin : at * page_size;
      const std::int64_t page = is_given ? sequences.PageOf(sequence, Least(key, seen.end - 1)) : 0;
      has_bad_page = has_bad_page || page < 0;
      tables.pages[blockIdx.x * pages_per_sequence + at] =
          page < 0 ? 0 : static_cast<std::int32_t>(page);
    }
    return !AnyInBlock(has_bad_page);
  }

  /// Spare sequences start where the last true one ends.
  INFINI_OPS_KERNEL_INLINE void WriteOffsets(const Sequence& sequence, bool are_in_order) const {
    const bool is_spare = blockIdx.x >= count;
    const auto write = [&](std::int32_t* offsets, const Operand& operand, KeyRange tokens) {
      if (offsets == nullptr) return;
      const std::int64_t offset = sequences.batch.OffsetOf(operand, sequence.index) +
                                  operand.OffsetOf(is_spare ? tokens.end : tokens.begin, 0);
      offsets[blockIdx.x] = are_in_order ? static_cast<std::int32_t>(offset) : 0;
    };
    const KeyRange queries{sequence.first_query, sequence.first_query + sequence.queries};
    write(tables.q_offsets, q, queries);
    write(tables.out_offsets, out, queries);
    write(tables.k_offsets, sequences.k, sequence.keys);
    write(tables.v_offsets, sequences.v, sequence.keys);
  }
};

/// A block takes one sequence, and one more writes the last offsets.
__global__ void __launch_bounds__(kBlockThreads) TablesKernel(TableMaker maker) {
  const bool are_in_order = maker.AreInOrder();
  const Sequence sequence = maker.sequences[Least(blockIdx.x, maker.count - 1)];
  if (threadIdx.x == 0) maker.WriteOffsets(sequence, are_in_order);
  if (blockIdx.x == maker.rounded_count) return;

  const bool has_queries = blockIdx.x < maker.count && sequence.queries > 0;
  const bool could_be_given = has_queries && are_in_order && maker.SeesKeys(sequence, 0) &&
                              maker.SeesKeys(sequence, sequence.queries - 1);
  const bool is_given = maker.ListPages(sequence, could_be_given) && could_be_given;
  if (threadIdx.x > 0) return;
  const auto if_given = [&](std::int64_t count) {
    return is_given ? static_cast<std::int32_t>(count) : 0;
  };
  maker.tables.query_counts[blockIdx.x] = if_given(sequence.queries);
  maker.tables.key_counts[blockIdx.x] = if_given(sequence.keys.end - sequence.keys.begin);
  maker.tables.is_doubtful[blockIdx.x] = has_queries && !is_given ? 1 : 0;
}

/// Each sequence has `blocks_each` blocks, which look for NaN in its results.
__global__ void __launch_bounds__(kBlockThreads)
    InspectKernel(Plan plan, Tables tables, unsigned blocks_each, Divisor pieces, Divisor heads) {
  const unsigned index = blockIdx.x / blocks_each;
  const std::int64_t count =
      tables.query_counts[index] * plan.key_heads * plan.group * (plan.out.size / kPieceWidth);
  const std::int64_t first = blockIdx.x % blocks_each * kBlockThreads + threadIdx.x;
  if (first >= count) return;
  const Sequence sequence = plan.sequences[index];
  const std::int64_t start = plan.OffsetOf(plan.out, sequence, {0, 0});
  const unsigned infinity = plan.out.dtype == DataType::kFloat16 ? 0x7c00 : 0x7f80;
  bool has_nan = false;
  for (std::int64_t item = first; item < count; item += std::int64_t{blocks_each} * kBlockThreads) {
    std::int64_t token = item;
    const std::int64_t column = pieces.Split(token) * kPieceWidth;
    const std::int64_t head = heads.Split(token);
    if (token >= sequence.queries) break;
    const auto piece =
        plan.out.PieceAt<std::uint16_t>(start + plan.out.OffsetOf(token, head), column);
#pragma unroll
    for (int i = 0; i < kPieceWidth; ++i) has_nan |= (piece.BitsAt(i) & 0x7fffU) > infinity;
  }
  if (has_nan) tables.is_doubtful[index] = 1;
}

INFINI_OPS_KERNEL_INLINE bool HasNan(const Plan& plan, const prefill::BlockTask& task) {
  static_assert(prefill::kShape.columns == kBlockThreads);
  bool has_nan = false;
#pragma unroll 1
  for (int row = 0; row < task.rows; ++row) {
    const float result =
        plan.out.ElementAt(plan.OffsetOf(plan.out, task.sequence, task.QueryOf(plan, row)),
                           task.first_column + threadIdx.x);
    has_nan = has_nan || result != result;
  }
  return AnyInBlock(has_nan);
}

/// There is usually nothing to do, so a few blocks go through all the tasks.
__global__ void __launch_bounds__(kBlockThreads)
    RepairKernel(Plan plan, Tables tables, Divisor tasks_each, std::int64_t tasks) {
  __shared__ prefill::BlockTask task;
#pragma unroll 1
  for (std::int64_t number = blockIdx.x; number < tasks; number += gridDim.x) {
    std::int64_t index = number;
    tasks_each.Split(index);
    if (tables.is_doubtful[index] == 0) continue;
    __syncthreads();  // The last task is done with.
    if (task.Begin(plan, number) && (tables.query_counts[index] == 0 || HasNan(plan, task))) {
      prefill::Attend(plan, task);
    }
  }
}

}  // namespace

Tables MakeTables(const AttentionProblem& problem, const Shape& shape,
                  accelerator::Workspace& workspace) {
  const auto take = [&](std::int64_t count) {
    return static_cast<std::int32_t*>(workspace.Take(count * sizeof(std::int32_t)));
  };
  const std::int64_t query_offsets = shape.is_ragged ? shape.batch + 1 : 0;
  const std::int64_t key_offsets = shape.pages == 0 ? query_offsets : 0;
  const Tables tables{take(shape.batch),
                      take(shape.batch),
                      take(query_offsets),
                      take(key_offsets),
                      take(key_offsets),
                      take(query_offsets),
                      take(shape.batch * shape.pages_per_sequence()),
                      take(shape.batch)};
  const Sequences sequences(problem, workspace);
  const TableMaker maker{sequences,
                         Operand(problem.q),
                         Operand(problem.out),
                         problem.window,
                         tables,
                         sequences.batch.count(),
                         shape.batch,
                         shape.pages_per_sequence(),
                         shape.page_size,
                         problem.layout.query_starts.has_value(),
                         problem.layout.key_starts && shape.pages == 0};
  Launch(TablesKernel, shape.batch + 1, workspace.stream(), maker);
  return tables;
}

void Repair(const AttentionProblem& problem, const Tables& tables,
            accelerator::Workspace& workspace) {
  constexpr BlockShape kUnsplit{prefill::kShape.rows, prefill::kShape.columns, 0};
  const Plan plan(problem, Sequences(problem, workspace), problem.q, kUnsplit, workspace);
  const std::int64_t count = plan.sequences.batch.count();
  const std::int64_t pieces = plan.out.size / kPieceWidth;
  // Enough for one prompt among many short sequences to be read at a good share of the bandwidth.
  constexpr std::int64_t kLeastBlocksEach = 256;
  const std::int64_t blocks_each =
      std::min(DivideRoundingUp(plan.rows() / count * pieces, kBlockThreads),
               std::max(kResidentThreads / kBlockThreads / count, kLeastBlocksEach));
  Launch(InspectKernel, count * blocks_each, workspace.stream(), plan, tables,
         static_cast<unsigned>(blocks_each), Divisor(pieces), Divisor(Extent(problem.q, -2)));
  Launch(RepairKernel, std::min(plan.blocks(), prefill::kShape.wanted_blocks), workspace.stream(),
         plan, tables, Divisor(plan.blocks() / count), plan.blocks());
}

}  // namespace infini::ops::cuda::cudnn
