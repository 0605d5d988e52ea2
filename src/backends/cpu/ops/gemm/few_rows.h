#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_

// The paths for a few rows of A, where reading B from memory takes most of the time. They read
// each element of B once, in storage order, and widen it in registers.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backends/cpu/ops/gemm/block.h"
#include "backends/cpu/ops/gemm/copy.h"
#include "backends/cpu/ops/gemm/plan.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// With more, the copy of B that tiles need pays for itself.
inline constexpr std::int64_t kFewRows = 32;

/// A slab of a block: its rows of A, as factors padded with zeros, and the sums to add to.
template <class F, class T>
struct Slab {
  Matrix<const F> a;
  Matrix<const T> b;
  Matrix<SumOf<F>> sums;
  std::int64_t m;
  std::int64_t n;
  std::int64_t depth;
};

template <class F, class T, void (*kAddSlab)(const Slab<F, T>&)>
class FewRowsProduct {
  using Sum = SumOf<F>;
  // Holds the copied rows of A to 512 KiB, which L2 keeps while B streams through it.
  static constexpr std::int64_t kDeepestSlab = 16384 / kBytes<F> * kDepthOf<F>;

 public:
  static constexpr BlockSize kUnit = {kFewRows, 32};
  static constexpr BlockSize kLargest = {kFewRows, 16384};

  static std::int64_t ScratchBytes(const Block<T>& largest, const Plan& /*plan*/) {
    return largest.m * (PitchOfA(largest) + PitchOfSums(largest)) * kBytes<F>;
  }

  FewRowsProduct(const Block<T>& block, const Plan& /*plan*/, void* scratch)
      : block_(block),
        a_pitch_(PitchOfA(block)),
        sums_pitch_(PitchOfSums(block)),
        a_(static_cast<F*>(scratch)),
        sums_(reinterpret_cast<Sum*>(a_ + block.m * a_pitch_)) {}

  void Run() const {
    std::memset(sums_, 0, block_.m * sums_pitch_ * kBytes<Sum>);
    for (std::int64_t front = 0; front < block_.k; front += kDeepestSlab) {
      const std::int64_t depth = std::min(kDeepestSlab, block_.k - front);
      CopyToRows(block_.a.From(0, front), block_.m, depth, a_, a_pitch_);
      kAddSlab({{a_, a_pitch_, 1},
                block_.b.From(front, 0),
                {sums_, sums_pitch_, 1},
                block_.m,
                block_.n,
                depth});
    }
    block_.Finish({sums_, sums_pitch_, block_.m, block_.n}, 0, 0);
  }

 private:
  static std::int64_t PitchOfA(const Block<T>& block) {
    return PitchFor<F>(DivideRoundingUp(std::min(block.k, kDeepestSlab), kDepthOf<F>));
  }

  /// With room for a kernel to add to whole vectors from any column.
  static std::int64_t PitchOfSums(const Block<T>& block) {
    return PitchFor<Sum>(block.n + 4 * kLanes<F>);
  }

  const Block<T>& block_;
  std::int64_t a_pitch_;
  std::int64_t sums_pitch_;
  F* a_;
  Sum* sums_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_
