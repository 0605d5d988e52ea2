#include <algorithm>
#include <numeric>
#include <type_traits>

#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"
#include "ops/logits.h"

namespace infini::ops::cpu {
namespace {

template <class T>
void ApplyBitmaskToRow(const TokenBitmaskProblem& problem, std::int64_t row, void* buffer) {
  using C = ComputeType<T>;
  using Bit = UnsignedOfSize<sizeof(C)>;
  constexpr std::int64_t kWordBits = TokenBitmaskProblem::kWordBits;
  Vector<Bit> bit_of_lane{};
  INFINI_OPS_UNROLL for (unsigned i = 0; i < kLanes<C>; ++i) bit_of_lane[i] = Bit{1} << i;

  const Rows<T> rows(problem.logits, buffer);
  T* logits = rows.Edit(row);
  const std::int64_t width = Extent(problem.logits, 1);
  const auto* words = RowStart<const std::uint32_t>(problem.bitmask, row);
  const std::int64_t stride = problem.bitmask.stride(1);
  const auto mask = [=](std::int64_t first, std::int64_t count) INFINI_OPS_INLINE_LAMBDA {
    const std::uint32_t word = words[first / kWordBits * stride];
    // A grammar mostly allows nearly all tokens or nearly none: the first spares a pass in memory.
    if (word == UINT32_MAX) return;
    for (unsigned at = 0; at < count; at += kLanes<C>) {
      const auto allowed = (Splat<Bit>(word >> at) & bit_of_lane) != 0;
      T* place = logits + first + at;
      Store(place, allowed ? Load(place, count - at) : Splat(-kInfinity<C>), count - at);
    }
  };
  std::int64_t first = 0;
  for (; first + kWordBits <= width; first += kWordBits) mask(first, kWordBits);
  if (first < width) mask(first, width - first);
  rows.Commit(row);
}

/// Lists each row once, so that no two threads write one, and returns how many there are.
std::int64_t ListMaskedRows(const TokenBitmaskProblem& problem, std::int64_t* rows,
                            std::int64_t count) {
  if (!problem.indices) {
    std::iota(rows, rows + count, 0);
    return count;
  }
  const HostIndices indices = problem.Rows(*problem.indices);
  for (std::int64_t i = 0; i < count; ++i) rows[i] = indices[i];
  std::sort(rows, rows + count);
  return std::unique(rows, rows + count) - rows;
}

}  // namespace

template <>
void Run<kIsa>(const TokenBitmaskProblem& problem) {
  const Tensor& logits = problem.logits;
  const std::int64_t listed = Extent(problem.indices ? *problem.indices : logits, 0);
  const Scratch list(BytesOf<std::int64_t>(listed));
  auto* rows = list.Of<std::int64_t>();
  const std::int64_t count = ListMaskedRows(problem, rows, listed);
  if (count == 0) return;

  const auto apply =
      VisitType(AllFloatTypes{}, logits.dtype(), []<class T>(T) { return ApplyBitmaskToRow<T>; });
  const int threads =
      ThreadsFor(static_cast<double>(count * Extent(logits, 1)), grain::kArithmetic, count);
  ParallelTasks(count, Scratch(StagingBytes(logits), threads),
                [&](std::int64_t i, void* memory) { apply(problem, rows[i], memory); });
}

}  // namespace infini::ops::cpu
