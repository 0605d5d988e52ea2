#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKED_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKED_H_

// The general path, in BLIS's terms. The loops go over KC, then NC, then MR, then NR: so unlike in
// BLIS it is the block of B that stays in L2, while a micro-panel of A stays in L1. The next of
// each is prefetched meanwhile. Sums wait in scratch for the next KC; after the last, each
// micro-tile goes straight through the epilogue.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/cpu/ops/gemm/blocks_of_b.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class F, class T, class B = T, class Stored = Packed<F, B>>
class BlockedProduct {
  using Sum = SumOf<F>;
  using Blocks = BlocksOfB<F, T, B, Stored>;

 public:
  using Part = Subproblem<T, B>;
  static constexpr BlockSize kUnit = {kMr, kNr<F>};
  /// Holds the waiting sums to 16 MiB.
  static constexpr BlockSize kLargest = {2052, 8192 / kBytes<Sum>};

  static std::int64_t ScratchBytes(const Part& largest, const Plan& plan) {
    const std::int64_t sums = largest.k <= plan.kc ? 0 : largest.m * RoundUp(largest.n, kNr<F>);
    return (Blocks::LargestCopy(largest, plan) + CopySizeOfA(largest, plan) + sums) * kBytes<F>;
  }

  BlockedProduct(const Part& part, const Plan& plan, void* scratch)
      : part_(part),
        blocks_(part, plan),
        kc_(plan.kc),
        prefetching_(plan.PrefetchingFor(part.m)),
        // Micro-tiles of even height: a thin last one would wait on its few sums.
        mr_(part.m <= kMr ? kMr : EvenPart(part.m, kMr, 1)),
        copies_a_(CopiesA(part)),
        a_pitch_(PitchFor<F>(plan.kc / kDepthOf<F>)),
        copy_of_b_(static_cast<F*>(scratch)),
        copy_of_a_(copy_of_b_ + blocks_.copy_size()),
        waiting_sums_(reinterpret_cast<Sum*>(copy_of_a_ + CopySizeOfA(part, plan))) {}

  void Run() const {
    std::int64_t front = 0;
    do {  // Once even if k is 0, for the epilogue.
      BlockOfB block = blocks_.At(front, 0);
      if (part_.a.column_stride != 1) CopyRowsOfA(block, 0, part_.m);
      for (Sum* waiting = waiting_sums_;; block = blocks_.At(front, block.right)) {
        blocks_.Copy(block, copy_of_b_);
        MacroKernel(block, waiting);
        if (block.right == part_.n) break;
      }
      front += kc_;
    } while (front < part_.k);
  }

 private:
  /// Rows that many blocks of B read again are worth a copy too: it is contiguous and on huge
  /// pages.
  static bool CopiesA(const Part& part) {
    return !std::is_same_v<F, T> || part.a.column_stride != 1 || (part.m >= 256 && part.n >= 512);
  }

  static std::int64_t CopySizeOfA(const Part& part, const Plan& plan) {
    return CopiesA(part) ? part.m * PitchFor<F>(plan.kc / kDepthOf<F>) : 0;
  }

  void CopyRowsOfA(const BlockOfB& block, std::int64_t top, std::int64_t rows) const {
    CopyToRows(part_.a.From(top, block.front), rows, block.depth, copy_of_a_ + top * a_pitch_,
               a_pitch_);
  }

  /// Whether the micro-tiles of this block get their rows from A itself, in place or by a copy.
  bool ReadsA(const BlockOfB& block) const {
    return !copies_a_ || (block.left == 0 && part_.a.column_stride == 1);
  }

  /// Contiguous rows are copied only now, since the tiles before have prefetched them.
  Matrix<const F> MicroPanelOfA(const BlockOfB& block, std::int64_t top, std::int64_t rows) const {
    if constexpr (std::is_same_v<F, T>) {
      if (!copies_a_) return part_.a.From(top, block.front);
    }
    if (ReadsA(block)) CopyRowsOfA(block, top, rows);
    return {copy_of_a_ + top * a_pitch_, a_pitch_, 1};
  }

  Region RowsOfA(const BlockOfB& block, std::int64_t top) const {
    const std::int64_t rows = std::min(mr_, part_.m - top);
    if (rows == 0 || prefetching_ != Prefetching::kPartial) return {};
    if (!ReadsA(block)) return Region::Of(copy_of_a_ + top * a_pitch_, rows, block.steps, a_pitch_);
    return Region::Of(part_.a.At(top, block.front), rows, block.depth, part_.a.row_stride);
  }

  void MacroKernel(const BlockOfB& block, Sum*& waiting) const {
    const bool is_first = block.front == 0;
    const bool is_last = block.front + block.depth == part_.k;
    const std::int64_t iterations = block.steps / kUnroll;
    const Matrix<Sum> output = part_.epilogue.PlainOutput();
    // A micro-kernel reads and writes them at its end, so it prefetches them at its start.
    const bool sums_are_cold = prefetching_ == Prefetching::kPartial &&
                               part_.m * part_.n * kBytes<Sum> > L2CacheBytes() / 4;
    alignas(kCacheLineBytes) Sum final_sums[kMr * kNr<F>];

    const std::int64_t panels = DivideRoundingUp(block.right - block.left, kNr<F>);
    PrefetchSchedule next_b;
    if (prefetching_ != Prefetching::kNone) {
      const std::int64_t tiles = DivideRoundingUp(part_.m, mr_) * panels;
      next_b = {blocks_.After(block, tiles), tiles, iterations};
    }
    for (std::int64_t top = 0; top < part_.m; top += mr_) {
      const std::int64_t rows = std::min(mr_, part_.m - top);
      const Matrix<const F> a = MicroPanelOfA(block, top, rows);
      PrefetchSchedule next_a(RowsOfA(block, top + rows), panels, iterations);
      for (std::int64_t column = block.left; column < block.right; column += kNr<F>) {
        const std::int64_t columns = std::min(kNr<F>, block.right - column);
        const std::int64_t padded =
            prefetching_ == Prefetching::kFull ? kNr<F> : RoundUp(columns, kLanes<F>);
        const bool is_direct = is_last && output.data && columns == padded;
        Sum* const sums = is_direct ? output.At(top, column) : is_last ? final_sums : waiting;
        for (std::int64_t i = 0; sums_are_cold && i < rows; ++i) {
          if (!is_first || !is_last) PrefetchElements<2, kNr<F>>(waiting, i * kNr<F>);
          if (is_direct) PrefetchElements<2, kNr<F>>(sums, i * output.row_stride);
        }
        PrefetchWalk walk = PrefetchWalk::Idle(final_sums, iterations);
        next_a.TakeShare(walk);
        next_b.TakeShare(walk);  // It comes from further off, so it goes first.
        blocks_.VisitPanel(block, column, copy_of_b_, [&]<class Panel>(const Panel* b) {
          RunMicroKernel(MicroTile<F, Panel>{a.data, a.row_stride, b, kNr<F>, block.steps, padded,
                                             is_first ? nullptr : waiting, sums,
                                             is_direct ? output.row_stride : kNr<F>, walk},
                         rows, prefetching_);
        });
        if (is_last && !is_direct) part_.epilogue.Write({sums, kNr<F>, rows, columns}, top, column);
        if (!is_first || !is_last) waiting += rows * kNr<F>;
      }
    }
  }

  const Part& part_;
  Blocks blocks_;
  std::int64_t kc_;
  Prefetching prefetching_;
  std::int64_t mr_;
  bool copies_a_;
  std::int64_t a_pitch_;
  F* copy_of_b_;
  F* copy_of_a_;
  Sum* waiting_sums_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKED_H_
