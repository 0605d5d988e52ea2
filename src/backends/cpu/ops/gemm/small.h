#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SMALL_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SMALL_H_

// A product so small that B sits in cache as it lies: tiles read both operands in place, and there
// is nothing to plan, copy or fetch.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "backends/cpu/ops/gemm/block.h"
#include "backends/cpu/ops/gemm/plan.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class T>
class SmallProduct {
  static constexpr std::int64_t kWidth = kTileColumns<T>;

 public:
  static constexpr BlockSize kUnit = {kTileRows, kWidth};
  static constexpr BlockSize kLargest = {1 << 20, 1 << 20};  // It needs no scratch.

  static bool Takes(const GemmProblem& problem, const Plan& plan) {
    const auto b = MatrixOf<const T>(problem.b);
    return plan.is_small && !plan.is_packed && problem.k() <= plan.slab &&
           MatrixOf<const T>(problem.a).column_stride == 1 && b.column_stride == 1 &&
           std::abs(b.row_stride) * problem.k() <= kSmallMatrixBytes / kBytes<T> &&
           (kHasMasks || problem.n() % kLanes<T> == 0);
  }

  static std::int64_t ScratchBytes(const Block<T>& /*largest*/, const Plan& /*plan*/) { return 0; }

  SmallProduct(const Block<T>& block, const Plan& /*plan*/, void* /*scratch*/)
      : block_(block), output_(block.PlainOutput()) {}

  void Run() const {
    alignas(kCacheLineBytes) T sums[kTileRows * kWidth];
    const Matrix<const T> a = block_.a;
    const Matrix<const T> b = block_.b;
    for (std::int64_t left = 0; left < block_.n; left += kWidth) {
      const std::int64_t columns = std::min(kWidth, block_.n - left);
      for (std::int64_t top = 0; top < block_.m; top += kTileRows) {
        const std::int64_t rows = std::min<std::int64_t>(kTileRows, block_.m - top);
        const Matrix<T> to = output_ ? output_->From(top, left) : Matrix<T>{sums, kWidth, 1};
        MultiplyTile(Tile<T, T>{a.At(top, 0),
                                a.row_stride,
                                b.At(0, left),
                                b.row_stride,
                                block_.k,
                                columns,
                                nullptr,
                                to.data,
                                to.row_stride,
                                {}},
                     rows, Fetch::kNothing);
        if (!output_) block_.Finish({sums, kWidth, rows, columns}, top, left);
      }
    }
  }

 private:
  const Block<T>& block_;
  const Matrix<T>* output_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SMALL_H_
