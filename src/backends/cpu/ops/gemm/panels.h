#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PANELS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PANELS_H_

// Up to three rows against a pack, several panels at a time. Each sum takes the steps that it takes
// in the blocked path, so a row has the same bits in both.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/few_rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kMostPanelRows = 3;

template <class F, class B, class Stored, int kRows>
void AddPanels(const SliceOfK<F, B>& slice) {
  // No more sums than a micro-tile has.
  constexpr int kPanelsAtOnce = std::min(kMr / kRows, 3);
  const std::int64_t steps = DivideRoundingUp(slice.depth, kDepthOf<F>);
  const std::int64_t panels = DivideRoundingUp(slice.n, kNr<F>);
  const std::int64_t spread = DivideRoundingUp(panels, kPanelsAtOnce);
  const F* a[kRows];
  for (int i = 0; i < kRows; ++i) a[i] = slice.a.At(i, 0);

  for (std::int64_t first = 0; first < spread; ++first) {
    // Past the edge, the last panel again.
    const Stored* b[kPanelsAtOnce];
    INFINI_OPS_UNROLL for (int p = 0; p < kPanelsAtOnce; ++p) {
      b[p] = reinterpret_cast<const Stored*>(slice.b.data) +
             std::min(first + p * spread, panels - 1) * StepsInPack<Stored>(slice.depth) * kNr<F>;
    }
    Vector<SumOf<F>> sums[kPanelsAtOnce][kRows][kNrVectors] = {};
    for (std::int64_t step = 0; step < steps; ++step) {
      INFINI_OPS_UNROLL for (int p = 0; p < kPanelsAtOnce; ++p) {
        PrefetchElements<2, kNr<F>>(b[p], step * kNr<F> + kStreamAheadBytes / kBytes<Stored>);
        AddStep(a, step, b[p] + step * kNr<F>, kLanes<F>, sums[p]);
      }
    }
    INFINI_OPS_UNROLL for (int p = 0; p < kPanelsAtOnce; ++p) {
      if (first + p * spread >= panels) break;
      INFINI_OPS_UNROLL for (int s = 0; s < kRows * kNrVectors; ++s) {
        const auto sum = sums[p][s / kNrVectors][s % kNrVectors];
        auto* const at = slice.sums.At(s / kNrVectors,
                                       (first + p * spread) * kNr<F> + s % kNrVectors * kLanes<F>);
        Store(at, slice.is_first ? sum : sum + Load(at));
      }
    }
  }
}

template <class F, class B, class Stored>
void AddByPanels(const SliceOfK<F, B>& slice) {
  constexpr void (*kKernels[kMostPanelRows])(const SliceOfK<F, B>&) = {
      AddPanels<F, B, Stored, 1>, AddPanels<F, B, Stored, 2>, AddPanels<F, B, Stored, 3>};
  kKernels[slice.m - 1](slice);
}

template <class F, class T, class B, class Stored>
using PanelsProduct = FewRowsProduct<F, T, B, AddByPanels<F, B, Stored>>;

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PANELS_H_
