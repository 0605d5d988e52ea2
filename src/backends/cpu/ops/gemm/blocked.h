#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKED_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKED_H_

// The general path. For each slab of k, the rows of A pass over a stripe of B a tile at a time,
// while the next stripe is fetched. Sums wait in scratch for the next slab; after the last, each
// tile goes straight through the epilogue.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/cpu/ops/gemm/stripes.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class F, class T>
class BlockedProduct {
  using Sum = SumOf<F>;
  static constexpr std::int64_t kWidth = kTileColumns<F>;

 public:
  static constexpr BlockSize kUnit = {kTileRows, kWidth};
  /// Holds the waiting sums to 16 MiB.
  static constexpr BlockSize kLargest = {2052, 8192 / kBytes<Sum>};

  static std::int64_t ScratchBytes(const Block<T>& largest, const Plan& plan) {
    const std::int64_t sums = largest.k <= plan.slab ? 0 : largest.m * RoundUp(largest.n, kWidth);
    return (Stripes<F, T>::LargestCopy(largest, plan) + CopySizeOfA(largest, plan) + sums) *
           kBytes<F>;
  }

  BlockedProduct(const Block<T>& block, const Plan& plan, void* scratch)
      : block_(block),
        stripes_(block, plan),
        slab_(plan.slab),
        fetch_(plan.FetchFor(block.m)),
        // Tiles of even height: a thin last one would wait on its few sums.
        tile_rows_(block.m <= kTileRows ? kTileRows : EvenPart(block.m, kTileRows, 1)),
        copies_a_(CopiesA(block)),
        copy_of_b_(static_cast<F*>(scratch)),
        copy_of_a_(copy_of_b_ + stripes_.copy_size()),
        waiting_sums_(reinterpret_cast<Sum*>(copy_of_a_ + CopySizeOfA(block, plan))) {}

  void Run() const {
    std::int64_t front = 0;
    do {  // Once even if k is 0, for the epilogue.
      Stripe stripe = stripes_.At(front, 0);
      const Matrix<const F> a = SlabOfA(stripe);
      for (Sum* waiting = waiting_sums_;; stripe = stripes_.At(front, stripe.right)) {
        stripes_.Copy(stripe, copy_of_b_);
        MultiplyStripe(a, stripe, waiting);
        if (stripe.right == block_.n) break;
      }
      front += slab_;
    } while (front < block_.k);
  }

 private:
  static bool CopiesA(const Block<T>& block) {
    return !std::is_same_v<F, T> || block.a.column_stride != 1;
  }

  static std::int64_t CopySizeOfA(const Block<T>& block, const Plan& plan) {
    return CopiesA(block) ? block.m * PitchFor<F>(plan.slab / kDepthOf<F>) : 0;
  }

  Matrix<const F> SlabOfA(const Stripe& stripe) const {
    const Matrix<const T> a = block_.a.From(0, stripe.front);
    if constexpr (std::is_same_v<F, T>) {
      if (!copies_a_) return a;
    }
    const std::int64_t pitch = PitchFor<F>(slab_ / kDepthOf<F>);
    CopyToRows(a, block_.m, stripe.depth, copy_of_a_, pitch);
    return {copy_of_a_, pitch, 1};
  }

  void MultiplyStripe(const Matrix<const F>& a, const Stripe& stripe, Sum*& waiting) const {
    const bool is_first = stripe.front == 0;
    const bool is_last = stripe.front + stripe.depth == block_.k;
    const std::int64_t turns = stripe.steps / kStepsPerTurn;
    const Matrix<Sum>* const output = is_last ? block_.PlainOutput() : nullptr;
    // A tile reads and writes them at its end, so it asks for them at its start.
    const bool sums_are_cold =
        fetch_ == Fetch::kTrickle && block_.m * block_.n * kBytes<Sum> > L2CacheBytes() / 4;
    alignas(kCacheLineBytes) Sum final_sums[kTileRows * kWidth];

    Dealer next_b;
    if (fetch_ != Fetch::kNothing) {
      const std::int64_t tiles = DivideRoundingUp(block_.m, tile_rows_) *
                                 DivideRoundingUp(stripe.right - stripe.left, kWidth);
      next_b = {stripes_.After(stripe, tiles), tiles, turns};
    }
    for (std::int64_t top = 0; top < block_.m; top += tile_rows_) {
      const std::int64_t rows = std::min(tile_rows_, block_.m - top);
      Dealer next_a;
      if (fetch_ == Fetch::kTrickle && top + rows < block_.m) {
        next_a = {Region::Of(a.At(top + rows, 0), rows, stripe.steps, a.row_stride), 1, turns};
      }
      for (std::int64_t column = stripe.left; column < stripe.right; column += kWidth) {
        const std::int64_t columns = std::min(kWidth, stripe.right - column);
        const std::int64_t padded = fetch_ == Fetch::kStream ? kWidth : RoundUp(columns, kLanes<F>);
        const bool is_direct = output && columns == padded;
        Sum* const sums = is_direct ? output->At(top, column) : is_last ? final_sums : waiting;
        for (std::int64_t i = 0; sums_are_cold && i < rows; ++i) {
          if (!is_first || !is_last) PrefetchElements<2, kWidth>(waiting, i * kWidth);
          if (is_direct) PrefetchElements<2, kWidth>(sums, i * output->row_stride);
        }
        Lookahead lookahead = Lookahead::Idle(final_sums, turns);
        if (!next_b.Deal(lookahead)) next_a.Deal(lookahead);
        stripes_.VisitPanel(stripe, column, copy_of_b_, [&]<class B>(const B* b) {
          MultiplyTile(Tile<F, B>{a.At(top, 0), a.row_stride, b, kWidth, stripe.steps, padded,
                                  is_first ? nullptr : waiting, sums,
                                  is_direct ? output->row_stride : kWidth, lookahead},
                       rows, fetch_);
        });
        if (is_last && !is_direct) block_.Finish({sums, kWidth, rows, columns}, top, column);
        if (!is_first || !is_last) waiting += rows * kWidth;
      }
    }
  }

  const Block<T>& block_;
  Stripes<F, T> stripes_;
  std::int64_t slab_;
  Fetch fetch_;
  std::int64_t tile_rows_;
  bool copies_a_;
  F* copy_of_b_;
  F* copy_of_a_;
  Sum* waiting_sums_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCKED_H_
