#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PACK_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PACK_H_

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/copy.h"
#include "backends/cpu/ops/gemm/plan.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// Gives the pack its sizes and its memory, and fills that with the panels of `b`.
template <class F, class T>
void PackPanels(const Tensor& b, FloatPanels& pack) {
  // About six microseconds of work, twice the cost of starting the threads.
  constexpr double kElementsPerThread = 16384;
  const std::int64_t k = pack.k;
  const std::int64_t n = pack.n;
  pack.kc = KcFor<F>(k);
  pack.nr = kNr<F>;
  pack.step_depth = kDepthOf<F>;
  if (k == 0 || n == 0) return;
  if (__builtin_mul_overflow(RoundUp(k, kDepthOf<F>), RoundUp(n, kNr<F>), &pack.bytes) ||
      pack.bytes > kLargestAllocation / sizeof(T)) {
    throw std::bad_alloc();
  }
  pack.bytes *= sizeof(T);
  pack.memory = AllocateAligned(static_cast<std::int64_t>(pack.bytes));

  const auto matrix = MatrixOf<const T>(b);
  const auto pack_panel = [&](std::int64_t front, std::int64_t left) {
    const Piece<F, T> piece{matrix.From(front, left), std::min(pack.kc, k - front),
                            std::min(kNr<F>, n - left)};
    auto* panel =
        static_cast<Packed<F, T>*>(pack.memory.get()) + pack.OffsetOf(front, piece.steps(), left);
    if (piece.width < kNr<F>) std::fill_n(panel, piece.steps() * kNr<F>, Packed<F, T>{});
    CopyToPanels<kNr<F>>(piece, panel);
  };
  ParallelFor(DivideRoundingUp(n, kNr<F>),
              ThreadsFor(static_cast<double>(k * n), kElementsPerThread),
              [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t front = 0; front < k; front += pack.kc) {
                  for (auto panel = begin; panel < end; ++panel) pack_panel(front, panel * kNr<F>);
                }
              });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PACK_H_
