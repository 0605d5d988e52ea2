#include "backends/common/runtime.h"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/quantised/read_columns.h"
#include "backends/cuda/quantised/reader.cuh"

namespace infini::ops::cuda {
namespace {

struct ColumnsToRead {
  AnyElements out;
  std::int64_t stride;
  AnyElements indices;
  /// Null if there are no indices.
  ErrorFlag flag;
  std::int64_t n;
  /// Of the rows of `out`, and their indices.
  StridedGeometry<2, 1> rows;
  Divisor blocks;
  std::int64_t count;
};

/// A thread takes a block of a column. An index out of range gives zeros.
__global__ void __launch_bounds__(kBlockThreads)
    ReadColumnsKernel(MatrixView matrix, ColumnsToRead columns) {
  for (std::int64_t item = FirstItem(); item < columns.count; item += GridThreads()) {
    std::int64_t row = item;
    const std::int64_t block = columns.blocks.Split(row);
    std::int64_t offsets[2];
    columns.rows.Locate(row, offsets);
    const std::int64_t column =
        columns.flag ? columns.indices.Read<std::int64_t>(IndexTypes{}, offsets[1]) : row;
    const bool is_in_range = column >= 0 && column < columns.n;
    if (!is_in_range) *columns.flag = 1;

    const auto write = [&](std::int64_t k, float value) {
      VisitTypeOnDevice(FloatTypesOfDevice{}, columns.out.dtype, [&](auto element) {
        using T = decltype(element);
        columns.out.As<T>()[offsets[0] + k * columns.stride] = Narrow<T>(value);
      });
    };
    const std::int64_t front = block * kBlockSize;
    if (!is_in_range) {
      for (auto k = front; k < front + kBlockSize && k < matrix.k; ++k) write(k, 0);
      continue;
    }
    const BlockReader<1> reader(matrix, column, static_cast<int>(block));
    BlockReader<1>::Lines lines;
    reader.ReadLines(lines);
    ForEachStep(matrix.layout, reader, lines, [&](int step, const float (&weights)[kStepSize]) {
#pragma unroll
      for (int i = 0; i < kStepSize; ++i) {
        const std::int64_t place = front + (step * kStepSize + i);
        const std::int64_t k = matrix.order ? matrix.order[place] : place;
        if (k >= 0 && k < matrix.k) write(k, weights[i]);
      }
    });
  }
}

}  // namespace

void ReadColumns(const MatrixView& matrix, const Tensor* indices, std::int64_t n, const Tensor& out,
                 const Handle& handle) {
  const accelerator::DeviceScope scope(out.device().index());
  Tensor::Shape shape = out.shape();
  shape.back() = 1;
  const Tensor rows = out.View(shape, out.strides());
  const Tensor& chosen = indices ? *indices : rows;
  const std::int64_t count = static_cast<std::int64_t>(rows.numel()) * matrix.blocks;
  Launch(ReadColumnsKernel, DivideRoundingUp(count, kBlockThreads), handle.stream(), matrix,
         ColumnsToRead{AnyElements(out), out.stride(-1), AnyElements(chosen),
                       indices ? ErrorFlagFor(Fault::kToken, out.device()) : nullptr, n,
                       StridedGeometry<2, 1>({&rows, &chosen}), Divisor(matrix.blocks), count});
}

}  // namespace infini::ops::cuda
