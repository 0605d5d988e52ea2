#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SUBPROBLEM_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SUBPROBLEM_H_

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/gemm/epilogue.h"
#include "backends/cpu/ops/gemm/partition.h"
#include "ops/gemm.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// A rectangle of y, over all of k: what one thread computes at a time.
template <class T, class B = T>
struct Subproblem {
  /// Starts in the first batch.
  Subproblem(const GemmProblem& problem, std::int64_t top, std::int64_t left_column, BlockSize size)
      : a(MatrixOf<const T>(problem.a).From(top, 0)),
        b(MatrixOf<const B>(problem.b).From(0, left_column)),
        m(std::min(size.rows, problem.m() - top)),
        n(std::min(size.columns, problem.n() - left_column)),
        k(problem.k()),
        left(left_column),
        epilogue(problem, top, left_column) {}

  /// The offsets of a batch in each operand.
  struct Offsets {
    std::int64_t a, b, c, y;
  };

  void MoveBy(const Offsets& offsets) {
    if (k > 0) {
      a.data += offsets.a;
      b.data += offsets.b;
    }
    epilogue.MoveBy(offsets.c, offsets.y);
  }

  Matrix<const T> a;
  Matrix<const B> b;  // Unless it is packed.
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t left;  // Its first column in y.
  Epilogue<ComputeType<T>> epilogue;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_SUBPROBLEM_H_
