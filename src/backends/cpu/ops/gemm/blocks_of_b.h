#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKS_OF_B_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKS_OF_B_H_

// A subproblem's B, cut into KC×NC blocks: where each one's panels lie, or else a copy of them.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/cpu/ops/gemm/copy.h"
#include "backends/cpu/ops/gemm/plan.h"
#include "backends/cpu/ops/gemm/subproblem.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

struct BlockOfB {
  std::int64_t front;  // Its first row.
  std::int64_t depth;
  std::int64_t steps;
  std::int64_t left;
  std::int64_t right;
};

/// If B is packed, its elements are `Stored`.
template <class F, class T, class B, class Stored>
class BlocksOfB {
 public:
  BlocksOfB(const Subproblem<T, B>& part, const Plan& plan)
      : part_(part),
        plan_(plan),
        nc_(EvenPart(part.n, LargestNc(part, plan), kNr<F>)),
        copies_(Copies(part, plan)) {}

  /// The largest `copy_size` of this subproblem or a smaller one.
  static std::int64_t LargestCopy(const Subproblem<T, B>& part, const Plan& plan) {
    return Copies(part, plan) ? plan.kc / kDepthOf<F> * LargestNc(part, plan) : 0;
  }

  /// How many factors `Copy` writes at most.
  std::int64_t copy_size() const { return copies_ ? plan_.kc / kDepthOf<F> * nc_ : 0; }

  BlockOfB At(std::int64_t front, std::int64_t left) const {
    const std::int64_t depth = std::min(plan_.kc, part_.k - front);
    return {front, depth, DivideRoundingUp(depth, kDepthOf<F>), left,
            std::min(left + nc_, part_.n)};
  }

  /// Does nothing if the panels are read where they lie.
  void Copy(const BlockOfB& block, F* copy) const {
    if (!copies_) return;
    const std::int64_t width = block.right - block.left;
    const std::int64_t panels = DivideRoundingUp(width, kNr<F>);
    if (!plan_.packed_b) {
      CopyToPanels<kNr<F>>(Piece<F, B>{part_.b.From(block.front, block.left), block.depth, width},
                           copy);
    } else if constexpr (std::is_same_v<Stored, HalfOfPair>) {
      WidenPairs<kNr<F>>(reinterpret_cast<const Pair*>(InPack(block)), panels, block.depth, copy);
    } else if constexpr (kIsHalf<Stored>) {  // Its panels follow each other, as one of many rows.
      CopyToPanels<kNr<F>>(
          Piece<F, Stored>{{InPack(block), kNr<F>, 1}, panels * block.depth, kNr<F>}, copy);
    }
  }

  /// Calls `visit` with the start of the panel at `column`, in the copy or in the pack.
  template <class Visit>
  void VisitPanel(const BlockOfB& block, std::int64_t column, const F* copy,
                  const Visit& visit) const {
    const std::int64_t within = column - block.left;
    if (copies_) return visit(copy + within * block.steps);
    visit(InPack(block) + within * StepsInPack<Stored>(block.depth));
  }

  /// The memory of the block that follows, for that many micro-tiles to prefetch.
  Region After(const BlockOfB& block, std::int64_t tiles) const {
    const BlockOfB next =
        block.right < part_.n ? At(block.front, block.right) : At(block.front + plan_.kc, 0);
    const std::int64_t width = next.right - next.left;
    if (next.depth <= 0) return {};
    if (plan_.packed_b) {
      const int streams =
          plan_.PrefetchingFor(part_.m) == Prefetching::kFull ? kPackStreams<F, Stored> : 1;
      return Region::InStreams(
          InPack(next), RoundUp(width, kNr<F>) * StepsInPack<Stored>(next.depth), streams, tiles);
    }
    // Under more rows the copy is a small share, and its source would only crowd this block out.
    constexpr std::int64_t kMostRows = 256;
    if (part_.m > kMostRows) return {};
    const Matrix<const B> b = part_.b.From(next.front, next.left);
    if (b.column_stride == 1) return Region::Of(b.data, next.depth, width, b.row_stride);
    if (b.row_stride == 1) return Region::Of(b.data, width, next.depth, b.column_stride);
    return {};
  }

 private:
  static std::int64_t LargestNc(const Subproblem<T, B>& part, const Plan& plan) {
    return plan.LargestNc<F>({part.m, part.n}, !plan.packed_b && part.b.column_stride == 1);
  }

  /// Many micro-tiles would each widen a 16-bit pack again.
  static bool Copies(const Subproblem<T, B>& part, const Plan& plan) {
    return !plan.packed_b ||
           (kIsWidened<Stored> && plan.PrefetchingFor(part.m) != Prefetching::kFull);
  }

  const Stored* InPack(const BlockOfB& block) const {
    return PanelInPack<Stored>(*plan_.packed_b, block.front, block.depth, part_.left + block.left);
  }

  const Subproblem<T, B>& part_;
  const Plan& plan_;
  std::int64_t nc_;
  bool copies_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKS_OF_B_H_
