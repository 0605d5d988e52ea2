#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_

// The paths for a few rows of A, where reading B from memory takes most of the time. They read
// each element of B once, in storage order, and widen it in registers.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backends/cpu/ops/gemm/copy.h"
#include "backends/cpu/ops/gemm/plan.h"
#include "backends/cpu/ops/gemm/subproblem.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// With more, the copy of B that tiles need pays for itself.
inline constexpr std::int64_t kFewRows = 32;

/// KC of a subproblem's k: its rows of A, as factors padded with zeros, and the sums to add to.
template <class F, class T>
struct SliceOfK {
  Matrix<const F> a;
  Matrix<const T> b;
  Matrix<SumOf<F>> sums;
  std::int64_t m;
  std::int64_t n;
  std::int64_t depth;
};

template <class F, class T, class B, void (*kAddSlice)(const SliceOfK<F, B>&)>
class FewRowsProduct {
  using Sum = SumOf<F>;
  // Holds the copied rows of A to 512 KiB, which L2 keeps while B streams through it.
  static constexpr std::int64_t kLargestKc = 16384 / kBytes<F> * kDepthOf<F>;

 public:
  using Part = Subproblem<T, B>;
  static constexpr BlockSize kUnit = {kFewRows, 32};
  static constexpr BlockSize kLargest = {kFewRows, 16384};

  static std::int64_t ScratchBytes(const Part& largest, const Plan& /*plan*/) {
    return largest.m * (PitchOfA(largest) + PitchOfSums(largest)) * kBytes<F>;
  }

  FewRowsProduct(const Part& part, const Plan& /*plan*/, void* scratch)
      : part_(part),
        a_pitch_(PitchOfA(part)),
        sums_pitch_(PitchOfSums(part)),
        a_(static_cast<F*>(scratch)),
        sums_(reinterpret_cast<Sum*>(a_ + part.m * a_pitch_)) {}

  void Run() const {
    std::memset(sums_, 0, part_.m * sums_pitch_ * kBytes<Sum>);
    for (std::int64_t front = 0; front < part_.k; front += kLargestKc) {
      const std::int64_t depth = std::min(kLargestKc, part_.k - front);
      CopyToRows(part_.a.From(0, front), part_.m, depth, a_, a_pitch_);
      kAddSlice({{a_, a_pitch_, 1},
                 part_.b.From(front, 0),
                 {sums_, sums_pitch_, 1},
                 part_.m,
                 part_.n,
                 depth});
    }
    part_.epilogue.Write({sums_, sums_pitch_, part_.m, part_.n}, 0, 0);
  }

 private:
  static std::int64_t PitchOfA(const Part& part) {
    return PitchFor<F>(DivideRoundingUp(std::min(part.k, kLargestKc), kDepthOf<F>));
  }

  /// With room for a kernel to add to whole vectors from any column.
  static std::int64_t PitchOfSums(const Part& part) {
    return PitchFor<Sum>(part.n + 4 * kLanes<F>);
  }

  const Part& part_;
  std::int64_t a_pitch_;
  std::int64_t sums_pitch_;
  F* a_;
  Sum* sums_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_
