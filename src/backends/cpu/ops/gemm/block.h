#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCK_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCK_H_

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/epilogue.h"
#include "backends/cpu/ops/gemm/partition.h"
#include "ops/gemm.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// A rectangle of y, over all of k: what one thread computes at a time.
template <class T>
class Block {
 public:
  using Sum = ComputeType<T>;

  /// Starts in the first batch.
  Block(const GemmProblem& problem, std::int64_t top, std::int64_t left_column, BlockSize size)
      : a(MatrixOf<const T>(problem.a).From(top, 0)),
        b(MatrixOf<const T>(problem.b).From(0, problem.layout_of_b ? 0 : left_column)),
        m(std::min(size.rows, problem.m() - top)),
        n(std::min(size.columns, problem.n() - left_column)),
        k(problem.k()),
        left(left_column),
        is_wide_(problem.y.dtype() != problem.a.dtype()) {
    if (is_wide_) {
      wide_epilogue_ = EpilogueOf<Sum>(problem, top);
    } else {
      epilogue_ = EpilogueOf<T>(problem, top);
    }
  }

  /// The offsets of a batch in each operand.
  struct Offsets {
    std::int64_t a, b, c, y;
  };

  void MoveBy(const Offsets& offsets) {
    if (k > 0) {
      a.data += offsets.a;
      b.data += offsets.b;
    }
    const auto move = [&](auto& epilogue) {
      epilogue.c.data += offsets.c;
      epilogue.y.data += offsets.y;
    };
    is_wide_ ? move(wide_epilogue_) : move(epilogue_);
  }

  void Finish(const Sums<Sum>& sums, std::int64_t row, std::int64_t column) const {
    is_wide_ ? wide_epilogue_.Write(sums, row, column) : epilogue_.Write(sums, row, column);
  }

  /// y, if sums may go there as they are; else null.
  const Matrix<Sum>* PlainOutput() const {
    if constexpr (kIsHalf<T>) {
      return is_wide_ && wide_epilogue_.IsPlain() ? &wide_epilogue_.y : nullptr;
    } else {
      return epilogue_.IsPlain() ? &epilogue_.y : nullptr;
    }
  }

  Matrix<const T> a;
  Matrix<const T> b;  // If it is packed, the start of the whole pack.
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t left;  // Its first column in y.

 private:
  template <class Out>
  Epilogue<Out> EpilogueOf(const GemmProblem& problem, std::int64_t top) const {
    return {MatrixOf<const Out>(problem.c).From(top, left),
            MatrixOf<Out>(problem.y).From(top, left),
            static_cast<Sum>(problem.alpha),
            static_cast<Sum>(problem.beta),
            problem.reads_c(),
            problem.activation};
  }

  bool is_wide_;  // Whether y is float32 while the inputs have 16 bits.
  union {
    Epilogue<T> epilogue_;
    Epilogue<Sum> wide_epilogue_;
  };
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_BLOCK_H_
