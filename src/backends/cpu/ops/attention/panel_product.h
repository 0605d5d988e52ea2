#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PANEL_PRODUCT_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PANEL_PRODUCT_H_

// The micro-kernel for many rows. A panel has a query row in each lane, and so holds queries,
// scores and results transposed. Keys and values are broadcast, and need no transposing.

#include <cstdint>

#include "backends/cpu/ops/attention/prefetcher.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

// The sums take three quarters of the registers; a line of the panel and a broadcast take the rest.
inline constexpr int kPanelVectors = 3;
inline constexpr int kStepLines = kRegisters / 4;
inline constexpr std::int64_t kPanelRows = kPanelVectors * kWidth;

/// `out = shrink * out + a @ panel`, or without the first term if `shrink` is null. Lines of the
/// panel and of `out` are `kPanelRows` apart. `lines` is rounded up to a multiple of `kStepLines`.
struct PanelProduct {
  const float* a;
  std::int64_t a_pitch;
  std::int64_t lines;
  std::int64_t depth;
  const float* panel;
  const float* shrink;
  float* out;
};

template <int kVectors, bool kTransposesA>
void MultiplyPanel(const PanelProduct& product, Prefetcher& prefetcher) {
  const auto [a, a_pitch, lines, depth, panel, shrink, out] = product;
  const std::int64_t line_step = kTransposesA ? 1 : a_pitch;
  const std::int64_t depth_step = kTransposesA ? a_pitch : 1;
  for (std::int64_t first = 0; first < lines; first += kStepLines) {
    prefetcher.Step();
    Floats sums[kStepLines][kVectors] = {};
    const float* scalars = a + first * line_step;
    for (const float* line = panel; line < panel + depth * kPanelRows; line += kPanelRows) {
      Floats lanes[kVectors];
      INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) lanes[j] = Load(line + j * kWidth);
      INFINI_OPS_UNROLL for (int i = 0; i < kStepLines; ++i) {
        const Floats scalar = Splat(scalars[i * line_step]);
        INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
          sums[i][j] = Fma(scalar, lanes[j], sums[i][j]);
        }
      }
      scalars += depth_step;
    }
    INFINI_OPS_UNROLL for (int i = 0; i < kStepLines; ++i) {
      INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
        float* const at = out + (first + i) * kPanelRows + j * kWidth;
        Store(at, shrink ? Fma(Load(at), Load(shrink + j * kWidth), sums[i][j]) : sums[i][j]);
      }
    }
  }
}

template <bool kTransposesA>
void MultiplyPanel(const PanelProduct& product, std::int64_t rows, Prefetcher& prefetcher) {
  if (rows > 2 * kWidth) return MultiplyPanel<3, kTransposesA>(product, prefetcher);
  if (rows > kWidth) return MultiplyPanel<2, kTransposesA>(product, prefetcher);
  MultiplyPanel<1, kTransposesA>(product, prefetcher);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_PANEL_PRODUCT_H_
