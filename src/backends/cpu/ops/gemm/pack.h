#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PACK_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PACK_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backends/cpu/ops/gemm/copy.h"
#include "backends/cpu/ops/gemm/panels.h"
#include "backends/cpu/threads.h"
#include "core/pack.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Gives the pack its memory, and fills that with the panels of `b`.
template <class F, class T>
void PackPanels(const Tensor& b, detail::Pack& pack) {
  constexpr std::int64_t kWidth = kTileColumns<F>;
  // About six microseconds of work, twice the cost of starting the threads.
  constexpr double kElementsPerThread = 16384;
  const std::int64_t k = Extent(b, 0);
  const std::int64_t n = Extent(b, 1);
  const std::int64_t slab = DeepSlab<F>(k);
  if (k == 0 || n == 0) return;
  if (__builtin_mul_overflow(RoundUp(k, kDepthOf<F>), RoundUp(n, kWidth), &pack.bytes) ||
      pack.bytes > kLargestAllocation / sizeof(T)) {
    throw std::bad_alloc();
  }
  pack.bytes *= sizeof(T);
  pack.memory = AllocateAligned(static_cast<std::int64_t>(pack.bytes));

  const auto matrix = MatrixOf<const T>(b);
  const auto pack_panel = [&](std::int64_t front, std::int64_t left) {
    const Piece<F, T> piece{matrix.From(front, left), std::min(slab, k - front),
                            std::min(kWidth, n - left)};
    auto* panel = static_cast<Packed<F, T>*>(pack.memory.get()) +
                  PanelOffset<F>(n, front, piece.steps(), left);
    if (piece.width < kWidth) std::fill_n(panel, piece.steps() * kWidth, Packed<F, T>{});
    CopyToPanels<kWidth>(piece, panel);
  };
  ParallelFor(DivideRoundingUp(n, kWidth),
              ThreadsFor(static_cast<double>(k * n), kElementsPerThread),
              [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t front = 0; front < k; front += slab) {
                  for (auto panel = begin; panel < end; ++panel) pack_panel(front, panel * kWidth);
                }
              });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PACK_H_
