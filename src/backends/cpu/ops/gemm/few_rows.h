#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_

// The paths for a few rows of A, where reading B from memory takes most of the time. They read
// each element of B once and widen it in registers. Prefetchers do best on a few long streams, so
// a kernel's rows, columns or panels of B lie far apart, and each then moves on to its neighbour.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backends/cpu/ops/gemm/copy.h"
#include "backends/cpu/ops/gemm/plan.h"
#include "backends/cpu/ops/gemm/subproblem.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// With more, the copy of B that tiles need pays for itself.
inline constexpr std::int64_t kFewRows = 32;

/// With up to this many, nothing but memory bounds the speed.
inline constexpr std::int64_t kVeryFewRows = 4;

/// How far ahead in a stream to prefetch. Further is slower.
inline constexpr std::int64_t kStreamAheadBytes = 512;

/// KC of a subproblem's k: its rows of A, as factors padded with zeros, and the sums to add to.
template <class F, class T>
struct SliceOfK {
  Matrix<const F> a;
  Matrix<const T> b;  // Of a pack, only where its panels start.
  Matrix<SumOf<F>> sums;
  std::int64_t m;
  std::int64_t n;
  std::int64_t depth;
  bool is_first;
};

template <class F, class T, class B, void (*kAddSlice)(const SliceOfK<F, B>&)>
class FewRowsProduct {
  using Sum = SumOf<F>;

 public:
  using Part = Subproblem<T, B>;
  static constexpr BlockSize kUnit = {kFewRows, std::max<std::int64_t>(kNr<F>, 32)};
  static constexpr BlockSize kLargest = {kFewRows, 16384};

  static std::int64_t ScratchBytes(const Part& largest, const Plan& /*plan*/) {
    return largest.m * (PitchOfA(largest) + PitchOfSums(largest)) * kBytes<F>;
  }

  FewRowsProduct(const Part& part, const Plan& plan, void* scratch)
      : part_(part),
        pack_(plan.packed_b),
        a_pitch_(PitchOfA(part)),
        sums_pitch_(PitchOfSums(part)),
        a_(static_cast<F*>(scratch)),
        sums_(reinterpret_cast<Sum*>(a_ + part.m * a_pitch_)) {}

  void Run() const {
    std::memset(sums_, 0, part_.m * sums_pitch_ * kBytes<Sum>);
    const std::int64_t kc = pack_ ? pack_->kc : LargestKc(part_);
    for (std::int64_t front = 0; front < part_.k; front += kc) {
      const std::int64_t depth = std::min(kc, part_.k - front);
      CopyToRows(part_.a.From(0, front), part_.m, depth, a_, a_pitch_);
      kAddSlice({{a_, a_pitch_, 1},
                 SliceOfB(front, depth),
                 {sums_, sums_pitch_, 1},
                 part_.m,
                 part_.n,
                 depth,
                 front == 0});
    }
    part_.epilogue.Write({sums_, sums_pitch_, part_.m, part_.n}, 0, 0);
  }

 private:
  /// Holds the copied rows of A to 512 KiB, which L2 keeps while B streams through it.
  static std::int64_t LargestKc(const Part& part) {
    return (part.m <= kVeryFewRows ? 65536 : 16384) / kBytes<F> * kDepthOf<F>;
  }

  Matrix<const B> SliceOfB(std::int64_t front, std::int64_t depth) const {
    if (!pack_) return part_.b.From(front, 0);
    return {PanelInPack<B>(*pack_, front, depth, part_.left), 0, 0};
  }

  static std::int64_t PitchOfA(const Part& part) {
    return PitchFor<F>(DivideRoundingUp(std::min(part.k, LargestKc(part)), kDepthOf<F>));
  }

  /// With room for a kernel to add to whole vectors from any column.
  static std::int64_t PitchOfSums(const Part& part) {
    return PitchFor<Sum>(part.n + 4 * kLanes<F>);
  }

  const Part& part_;
  const FloatPanels* pack_;
  std::int64_t a_pitch_;
  std::int64_t sums_pitch_;
  F* a_;
  Sum* sums_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_FEW_ROWS_H_
