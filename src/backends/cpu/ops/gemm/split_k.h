#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SPLIT_K_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SPLIT_K_H_

// Split-K, for very few rows against a B whose rows are contiguous. Dividing the columns among
// threads would give each many short runs of memory, so they divide K, and their partial sums are
// added in order. The shape alone decides the splits, so the number of threads changes no bit.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "backends/cpu/ops/gemm/axpy.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// 1 if the product gains nothing from splitting K.
template <class B>
std::int64_t SplitCount(const GemmProblem& problem) {
  constexpr std::int64_t kLongestRowBytes = 65536;
  // Less than this many rows of B for each row of A, and the partial sums' traffic would count.
  constexpr std::int64_t kLeastDepth = 96;
  constexpr std::int64_t kMostSplits = 16;
  if (problem.batch_count() > 1 || problem.m() > kVeryFewRows ||
      problem.n() > kLongestRowBytes / kBytes<B>) {
    return 1;
  }
  return std::bit_floor<std::uint32_t>(
      std::clamp<std::int64_t>(problem.k() / (kLeastDepth * problem.m()), 1, kMostSplits));
}

template <class T, class B>
void RunSplitK(const GemmProblem& problem, std::int64_t splits, int threads) {
  using Sum = ComputeType<T>;
  // Whole cache lines and whole patches, so that no two threads write the same.
  constexpr std::int64_t kUnit = 64;
  constexpr std::int64_t kLongestSlice = 1536;
  const std::int64_t m = problem.m();
  const std::int64_t n = problem.n();
  const std::int64_t k = problem.k();
  const std::int64_t split_depth = RoundUp(DivideRoundingUp(k, splits), kPatchRows);
  const std::int64_t width =
      PartitionOutput(splits, {m, n}, {m, kUnit}, {m, RoundUp(n, kUnit)}, threads).columns;
  const std::int64_t across = DivideRoundingUp(n, width);
  const std::int64_t a_pitch = PitchFor<Sum>(kLongestSlice);
  const std::int64_t pitch = PitchFor<Sum>(RoundUp(n, kUnit));
  const Scratch partial_sums(splits * m * pitch * kBytes<Sum>);
  const Scratch rows_of_a(m * a_pitch * kBytes<Sum>, threads);
  const Matrix<Sum> sums{static_cast<Sum*>(partial_sums.Of()), pitch, 1};

  ParallelTasks(splits * across, rows_of_a, [&](std::int64_t task, void* memory) {
    const Subproblem<T, B> part(problem, 0, task % across * width, {m, width});
    const std::int64_t split = task / across;
    const Matrix<Sum> own = sums.From(split * m, part.left);
    for (std::int64_t i = 0; i < m; ++i)
      std::memset(own.At(i, 0), 0, RoundUp(part.n, kUnit) * kBytes<Sum>);
    const std::int64_t back = std::min((split + 1) * split_depth, k);
    auto* const a = static_cast<Sum*>(memory);
    for (std::int64_t front = split * split_depth; front < back; front += kLongestSlice) {
      const std::int64_t depth = std::min(kLongestSlice, back - front);
      CopyToRows(part.a.From(0, front), m, depth, a, a_pitch);
      AddByPatches<B>({{a, a_pitch, 1}, part.b.From(front, 0), own, m, part.n, depth, false});
    }
  });

  const std::int64_t units = DivideRoundingUp(n, kUnit);
  const int adders = ThreadsFor(static_cast<double>(splits * m * n), grain::kArithmetic, units);
  ParallelFor(units, adders, [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t left = begin * kUnit;
    const std::int64_t columns = std::min(end * kUnit, n) - left;
    for (std::int64_t row = m; row < splits * m; ++row) {
      Sum* const total = sums.At(row % m, left);
      const Sum* const partial = sums.At(row, left);
      for (std::int64_t j = 0; j < columns; j += kLanes<Sum>)
        Store(total + j, Load(total + j) + Load(partial + j));
    }
    Epilogue<Sum>(problem, 0, left).Write({sums.At(0, left), pitch, m, columns}, 0, 0);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SPLIT_K_H_
