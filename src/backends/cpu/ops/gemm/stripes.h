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
        width_(plan.StripeFor<F>({block.m, block.n},
                                 plan.source != Source::kPacked && block.b.column_stride == 1)),
        first_copied_(FirstCopiedColumn()) {}

  /// How many factors `Copy` writes at most.
  std::int64_t copy_size() const {
    return first_copied_ < block_.n ? plan_.slab / kDepthOf<F> * width_ : 0;
  }

  Stripe At(std::int64_t front, std::int64_t left) const {
    const std::int64_t depth = std::min(plan_.slab, block_.k - front);
    return {front, depth, DivideRoundingUp(depth, kDepthOf<F>), left,
            std::min(left + width_, block_.n)};
  }

  /// Copies those of its panels that can't be read where they lie.
  void Copy(const Stripe& stripe, F* copy) const {
    const std::int64_t left = std::max(stripe.left, first_copied_);
    if (left >= stripe.right) return;
    Piece<F, T> piece{block_.b.From(stripe.front, left), stripe.depth, stripe.right - left};
    if constexpr (kIsHalf<Stored>) {
      if (plan_.source == Source::kPacked) {  // Its panels follow each other, as one of many rows.
        piece = {InPlace(stripe, left), DivideRoundingUp(piece.width, kWidth) * piece.depth,
                 kWidth};
      }
    }
    CopyToPanels<kWidth>(piece, copy + (left - stripe.left) * stripe.steps);
  }

  /// Calls `visit(panel, pitch)` with the panel at `column`, which has a row for each step.
  template <class Visit>
  void VisitPanel(const Stripe& stripe, std::int64_t column, const F* copy,
                  const Visit& visit) const {
    if (column >= first_copied_) return visit(copy + (column - stripe.left) * stripe.steps, kWidth);
    const Matrix<const Stored> panel = InPlace(stripe, column);
    visit(panel.data, panel.row_stride);
  }

  /// The memory of the stripe that follows, for that many tiles to fetch.
  Region After(const Stripe& stripe, std::int64_t tiles) const {
    const Stripe next =
        stripe.right < block_.n ? At(stripe.front, stripe.right) : At(stripe.front + plan_.slab, 0);
    const std::int64_t width = next.right - next.left;
    if (next.depth <= 0) return {};
    if (plan_.source == Source::kPacked) {
      const std::int64_t share = DivideRoundingUp(RoundUp(width, kWidth) * next.steps, tiles);
      return Region::Of(InPlace(next, next.left).data, tiles, share, share);
    }
    const Matrix<const T> b = block_.b.From(next.front, next.left);
    if (b.column_stride == 1) return Region::Of(b.data, next.depth, width, b.row_stride);
    if (b.row_stride == 1) return Region::Of(b.data, width, next.depth, b.column_stride);
    return {};
  }

 private:
  std::int64_t FirstCopiedColumn() const {
    if (plan_.source == Source::kInPlace) {
      return block_.n % kLanes<T> == 0 ? block_.n : block_.n / kWidth * kWidth;
    }
    // Many tiles would each widen a 16-bit pack again.
    const bool widens = kIsHalf<Stored> && plan_.FetchFor(block_.m) != Fetch::kStream;
    return plan_.source == Source::kCopied || widens ? 0 : block_.n;
  }

  Matrix<const Stored> InPlace(const Stripe& stripe, std::int64_t column) const {
    const auto* b = reinterpret_cast<const Stored*>(block_.b.data);
    if (plan_.source != Source::kPacked) {
      return {b + stripe.front * block_.b.row_stride + column, block_.b.row_stride, 1};
    }
    return {b + PanelOffset<F>(plan_.n, stripe.front, stripe.steps, block_.left + column), kWidth,
            1};
  }

  const Block<T>& block_;
  const Plan& plan_;
  std::int64_t width_;
  std::int64_t first_copied_;  // The panels before this column are read where they lie.
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_STRIPES_H_
