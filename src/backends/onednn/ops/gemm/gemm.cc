// Our threads take tiles of y. For each, oneDNN writes float32 sums and our epilogue rounds them.
// So the rules for threads, scratch and rounding are those of our own kernels.

#include "backends/onednn/ops/gemm/gemm.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "backends/cpu/ops/gemm/partition.h"
#include "backends/cpu/packed_matrix.h"
#include "backends/cpu/threads.h"
#include "backends/onednn/primitive.h"
#include "backends/onednn/rules.h"

namespace infini::ops::onednn {
namespace {

Tensor MatrixAt(void* data, DataType dtype, std::int64_t rows, std::int64_t columns,
                std::int64_t pitch) {
  const Tensor::Shape shape{static_cast<Tensor::Size>(rows), static_cast<Tensor::Size>(columns)};
  return {data, shape, dtype, Device{}, {pitch, 1}};
}

Tensor SumsAt(void* data, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kWidestVector = 16;
  return MatrixAt(data, DataType::kFloat32, rows, columns, RoundUp(columns, kWidestVector));
}

/// A, or B transposed, of one batch: a tile needs some of its rows, whole. They are copied if
/// oneDNN can't read their layout or their dtype.
class Factor {
 public:
  explicit Factor(const Tensor& matrix)
      : matrix_(matrix),
        dtype_(matrix.dtype() == DataType::kBFloat16 && HasBFloat16() ? DataType::kBFloat16
                                                                      : DataType::kFloat32),
        is_copied_(dtype_ != matrix.dtype() || !HasPlainLayout(matrix)) {}

  std::int64_t ScratchBytes(std::int64_t rows) const {
    return is_copied_ ? cpu::BytesOf<float>(rows * Extent(matrix_, 1)) : 0;
  }

  /// Those rows as oneDNN will see them, with no data.
  Tensor Layout(std::int64_t rows) const {
    const std::int64_t k = Extent(matrix_, 1);
    const Tensor copy = MatrixAt(nullptr, dtype_, rows, k, k);
    return is_copied_ ? copy : copy.View(copy.shape(), matrix_.strides());
  }

  const void* Rows(std::int64_t first, std::int64_t rows, void* scratch) const {
    if (!is_copied_) return matrix_[first].data();
    const std::int64_t k = Extent(matrix_, 1);
    const Tensor copy = MatrixAt(scratch, dtype_, rows, k, k);
    for (std::int64_t row = 0; row < rows; ++row) {
      const Tensor from = matrix_[first + row];
      cpu::WriteFloats(from.dtype(), from.data(), from.stride(0), k, copy, row, 0);
    }
    return scratch;
  }

 private:
  Tensor matrix_;
  DataType dtype_;
  bool is_copied_;
};

/// By rows and columns. The tiles at the edges are smaller, so there are up to four.
using Primitives = std::map<std::pair<std::int64_t, std::int64_t>, Primitive>;

Primitives PlanTiles(const GemmProblem& problem, const Factor& a, const Factor& b,
                     cpu::BlockSize tile) {
  Primitives primitives;
  if (problem.k() == 0) return primitives;
  for (const std::int64_t rows : {tile.rows, problem.m() % tile.rows}) {
    for (const std::int64_t columns : {tile.columns, problem.n() % tile.columns}) {
      if (rows == 0 || columns == 0) continue;
      primitives.try_emplace({rows, columns}, a.Layout(rows), Transposed(b.Layout(columns)),
                             SumsAt(nullptr, rows, columns));
    }
  }
  return primitives;
}

int ThreadsForTiles(const GemmProblem& problem) {
  // About six microseconds of AMX.
  constexpr double kMultiplyAddsPerThread = 1U << 22U;
  return cpu::ThreadsFor(
      static_cast<double>(problem.y.numel()) * static_cast<double>(problem.k() + 1),
      kMultiplyAddsPerThread);
}

}  // namespace

void RunGemm(const GemmProblem& problem, const Handle& /*handle*/) {
  // The block of oneDNN's AMX kernel.
  constexpr cpu::BlockSize kUnit{32, 64};
  // Tall, since oneDNN repacks B for each tile; and 1 MiB of sums, which is half of a Xeon's L2.
  constexpr cpu::BlockSize kLargest{1024, 256};
  const int threads = ThreadsForTiles(problem);
  const cpu::BlockSize tile = cpu::PartitionOutput(
      problem.batch_count(), {problem.m(), problem.n()}, kUnit, kLargest, threads);
  const std::int64_t down = DivideRoundingUp(problem.m(), tile.rows);
  const std::int64_t across = DivideRoundingUp(problem.n(), tile.columns);
  const std::int64_t tiles = problem.batch_count() * down * across;

  const GemmProblem first = problem.Batch(0);
  const Factor first_a(first.a);
  const Factor first_b(Transposed(first.b));
  const Primitives primitives = PlanTiles(problem, first_a, first_b, tile);
  std::int64_t own_bytes = 0;
  for (const auto& [size, primitive] : primitives) {
    own_bytes = std::max(own_bytes, primitive.scratch_bytes());
  }
  const std::int64_t sum_bytes =
      cpu::BytesOf<float>(tile.rows * SumsAt(nullptr, tile.rows, tile.columns).stride(0));
  const cpu::ScratchParts parts(
      {sum_bytes, own_bytes, first_a.ScratchBytes(tile.rows), first_b.ScratchBytes(tile.columns)});
  const cpu::Scratch scratch(parts.bytes(),
                             static_cast<int>(std::min<std::int64_t>(threads, tiles)));

  cpu::ParallelTasks(tiles, scratch, [&](std::int64_t index, void* memory) {
    const auto [sums, own, copy_of_a, copy_of_b] = parts.In(memory);
    const GemmProblem batch = problem.Batch(index / (down * across));
    const std::int64_t top = index / across % down * tile.rows;
    const std::int64_t left = index % across * tile.columns;
    const std::int64_t rows = std::min(tile.rows, problem.m() - top);
    const std::int64_t columns = std::min(tile.columns, problem.n() - left);
    if (problem.k() == 0) {
      std::memset(sums, 0, sum_bytes);
    } else {
      primitives.at({rows, columns})
          .Run(Factor(batch.a).Rows(top, rows, copy_of_a),
               Factor(Transposed(batch.b)).Rows(left, columns, copy_of_b), sums, own);
    }
    cpu::RunOnActiveIsa(FinishedTile{batch, SumsAt(sums, rows, columns), top, left});
  });
}

}  // namespace infini::ops::onednn
