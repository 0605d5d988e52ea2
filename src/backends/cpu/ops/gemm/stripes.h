#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_STRIPES_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_STRIPES_H_

// A block's share of B, cut into stripes: where each one's panels lie, or else a copy of them.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/block.h"
#include "backends/cpu/ops/gemm/copy.h"
#include "backends/cpu/ops/gemm/plan.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Some columns of B, in one slab of k.
struct Stripe {
  std::int64_t front;
  std::int64_t depth;
  std::int64_t steps;
  std::int64_t left;
  std::int64_t right;
};

template <class F, class T>
class Stripes {
  static constexpr std::int64_t kWidth = kTileColumns<F>;
  using Stored = Packed<F, T>;

 public:
  Stripes(const Block<T>& block, const Plan& plan)
      : block_(block),
        plan_(plan),
        width_(EvenPart(block.n, WidestStripe(block, plan), kWidth)),
        copies_(Copies(block, plan)) {}

  /// The largest `copy_size` of this block or a smaller one.
  static std::int64_t LargestCopy(const Block<T>& block, const Plan& plan) {
    return Copies(block, plan) ? plan.slab / kDepthOf<F> * WidestStripe(block, plan) : 0;
  }

  /// How many factors `Copy` writes at most.
  std::int64_t copy_size() const { return copies_ ? plan_.slab / kDepthOf<F> * width_ : 0; }

  Stripe At(std::int64_t front, std::int64_t left) const {
    const std::int64_t depth = std::min(plan_.slab, block_.k - front);
    return {front, depth, DivideRoundingUp(depth, kDepthOf<F>), left,
            std::min(left + width_, block_.n)};
  }

  /// Does nothing if the panels are read where they lie.
  void Copy(const Stripe& stripe, F* copy) const {
    if (!copies_) return;
    Piece<F, T> piece{block_.b.From(stripe.front, stripe.left), stripe.depth,
                      stripe.right - stripe.left};
    if constexpr (kIsHalf<Stored>) {
      if (plan_.is_packed) {  // Its panels follow each other, as one of many rows.
        piece = {{InPack(stripe), kWidth, 1},
                 DivideRoundingUp(piece.width, kWidth) * piece.depth,
                 kWidth};
      }
    }
    CopyToPanels<kWidth>(piece, copy);
  }

  /// Calls `visit` with the start of the panel at `column`, in the copy or in the pack.
  template <class Visit>
  void VisitPanel(const Stripe& stripe, std::int64_t column, const F* copy,
                  const Visit& visit) const {
    const std::int64_t offset = (column - stripe.left) * stripe.steps;
    copies_ ? visit(copy + offset) : visit(InPack(stripe) + offset);
  }

  /// The memory of the stripe that follows, for that many tiles to fetch.
  Region After(const Stripe& stripe, std::int64_t tiles) const {
    const Stripe next =
        stripe.right < block_.n ? At(stripe.front, stripe.right) : At(stripe.front + plan_.slab, 0);
    const std::int64_t width = next.right - next.left;
    if (next.depth <= 0) return {};
    if (plan_.is_packed) {
      const std::int64_t share = DivideRoundingUp(RoundUp(width, kWidth) * next.steps, tiles);
      return Region::Of(InPack(next), tiles, share, share);
    }
    const Matrix<const T> b = block_.b.From(next.front, next.left);
    if (b.column_stride == 1) return Region::Of(b.data, next.depth, width, b.row_stride);
    if (b.row_stride == 1) return Region::Of(b.data, width, next.depth, b.column_stride);
    return {};
  }

 private:
  static std::int64_t WidestStripe(const Block<T>& block, const Plan& plan) {
    return plan.WidestStripe<F>({block.m, block.n}, !plan.is_packed && block.b.column_stride == 1);
  }

  /// Many tiles would each widen a 16-bit pack again.
  static bool Copies(const Block<T>& block, const Plan& plan) {
    return !plan.is_packed || (kIsHalf<Stored> && plan.FetchFor(block.m) != Fetch::kStream);
  }

  const Stored* InPack(const Stripe& stripe) const {
    return reinterpret_cast<const Stored*>(block_.b.data) +
           PanelOffset<F>(plan_.n, stripe.front, stripe.steps, block_.left + stripe.left);
  }

  const Block<T>& block_;
  const Plan& plan_;
  std::int64_t width_;
  bool copies_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_STRIPES_H_
