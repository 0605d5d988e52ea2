#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SMALL_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SMALL_H_

// A product so small that B sits in cache as it lies: tiles read both operands in place, and there
// is nothing to plan, copy or prefetch.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "backends/cpu/ops/gemm/plan.h"
#include "backends/cpu/ops/gemm/subproblem.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class T>
class SmallProduct {
 public:
  using Part = Subproblem<T>;
  static constexpr BlockSize kUnit = {kMr, kNr<T>};
  static constexpr BlockSize kLargest = {1 << 20, 1 << 20};  // It needs no scratch.

  static bool Takes(const GemmProblem& problem, const Plan& plan) {
    const auto b = MatrixOf<const T>(problem.b);
    return plan.is_small && !plan.packed_b && problem.k() <= plan.kc &&
           MatrixOf<const T>(problem.a).column_stride == 1 && b.column_stride == 1 &&
           std::abs(b.row_stride) * problem.k() <= kSmallMatrixBytes / kBytes<T> &&
           (kHasMasks || problem.n() % kLanes<T> == 0);
  }

  static std::int64_t ScratchBytes(const Part& /*largest*/, const Plan& /*plan*/) { return 0; }

  SmallProduct(const Part& part, const Plan& /*plan*/, void* /*scratch*/) : part_(part) {}

  void Run() const {
    alignas(kCacheLineBytes) T sums[kMr * kNr<T>];
    const Matrix<const T> a = part_.a;
    const Matrix<const T> b = part_.b;
    const Matrix<T> output = part_.epilogue.PlainOutput();
    for (std::int64_t left = 0; left < part_.n; left += kNr<T>) {
      const std::int64_t columns = std::min(kNr<T>, part_.n - left);
      for (std::int64_t top = 0; top < part_.m; top += kMr) {
        const std::int64_t rows = std::min<std::int64_t>(kMr, part_.m - top);
        const Matrix<T> to = output.data ? output.From(top, left) : Matrix<T>{sums, kNr<T>, 1};
        RunMicroKernel(MicroTile<T, T>{a.At(top, 0),
                                       a.row_stride,
                                       b.At(0, left),
                                       b.row_stride,
                                       part_.k,
                                       columns,
                                       nullptr,
                                       to.data,
                                       to.row_stride,
                                       {}},
                       rows, Prefetching::kNone);
        if (!output.data) part_.epilogue.Write({sums, kNr<T>, rows, columns}, top, left);
      }
    }
  }

 private:
  const Part& part_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SMALL_H_
