// Gemm with a quantised b. Many rows go through BLAS, a panel of decoded columns at a time. Both
// factors are then staged alike, so K is in the same order in each.

#include <algorithm>

#include "backends/cuda/quantised/few_rows.cuh"
#include "backends/cuda/quantised/product.h"
#include "backends/cuda/quantised/reader.cuh"

namespace infini::ops::cuda {
namespace {

using accelerator::Workspace;

/// Up to here, decoding once for each tile should cost less than writing and reading floats.
constexpr std::int64_t kMostFewRows = 64;
/// Of a panel, and of its sums.
constexpr std::int64_t kMostPanelElements = std::int64_t{16} << 20U;

/// How BLAS gets the weights. None is ever rounded, and in 16 bits they reach the matrix units.
struct Decoding {
  DataType dtype = DataType::kFloat32;
  /// A weight is the sum of so many, and the activations are repeated for each.
  int parts = 1;
  /// Whether it gets `level - zero`, and a column's one scale is applied to its sums.
  bool defers_scales = false;
};

Decoding DecodingFor(const DeviceMatrix& b, DataType a) {
  const bool is_16_bit = a != DataType::kFloat32 && b.activations == Activations::kFloat &&
                         Vendor::DtypesForBlas({a, DataType::kFloat32}).factors == a;
  if (!is_16_bit) return {};
  const MatrixView& view = b.view;
  const bool has_one_scale = view.layout.scaling == Scaling::kAsGiven &&
                             view.header_blocks == view.blocks && view.layout.group == kBlockSize;
  // Either dtype holds E4M3, and the difference of two bytes.
  if (has_one_scale && view.zero_dtype == DataType::kUInt8) return {a, 1, true};
  // Three bfloat16 hold a float32.
  return a == DataType::kBFloat16 ? Decoding{a, 3} : Decoding{};
}

struct Panel {
  std::int64_t first_column;
  std::int64_t columns;
  /// For each column, if they are deferred; or else null.
  float* scales;
};

/// A thread takes a block of a column.
__global__ void __launch_bounds__(kBlockThreads)
    DecodeKernel(MatrixView matrix, Panel panel, Divisor blocks, Staged decoded) {
  for (auto item = FirstItem(); item < panel.columns * decoded.blocks; item += GridThreads()) {
    std::int64_t column = item;
    const auto block = static_cast<int>(blocks.Split(column));
    if (block >= matrix.blocks) {
      for (int plane = 0; plane < decoded.planes; ++plane) decoded.Store(column, plane, block, {});
      continue;
    }
    const BlockReader<1> reader(matrix, panel.first_column + column, block);
    BlockReader<1>::Lines lines;
    reader.ReadLines(lines);
    if (panel.scales) {
      if (block == 0) panel.scales[column] = lines[0][0].scale;
      lines[0][0].scale = lines[1][0].scale = 1;
    }
    ForEachStep(matrix.layout, reader, lines, [&](int step, float (&rest)[kStepSize]) {
      // The largest part lies last, so that the small ones are not added to a large sum.
      int plane = decoded.planes - kBlockSteps + step;
      for (; plane >= kBlockSteps; plane -= kBlockSteps) {
        float part[kStepSize];
#pragma unroll
        for (int i = 0; i < kStepSize; ++i) {
          part[i] = BitsAs<float>(BitsAs<std::uint32_t>(rest[i]) & 0xffff0000U);
          rest[i] -= part[i];
        }
        decoded.Store(column, plane, block, part);
      }
      decoded.Store(column, plane, block, rest);
    });
  }
}

__global__ void __launch_bounds__(kBlockThreads)
    FinishKernel(const float* sums, std::int64_t count, Panel panel, Divisor columns,
                 Epilogue epilogue) {
  for (std::int64_t item = FirstItem(); item < count; item += GridThreads()) {
    std::int64_t row = item;
    const std::int64_t column = columns.Split(row);
    const float sum = panel.scales ? sums[item] * panel.scales[column] : sums[item];
    epilogue.Finish(row, panel.first_column + column, sum);
  }
}

void MultiplyManyRows(const GemmProblem& problem, const DeviceMatrix& b, const BlasLibrary& library,
                      Workspace& workspace) {
  const Workspace::Scope scope(workspace);
  const Decoding decoding = DecodingFor(b, problem.a.dtype());
  const std::int64_t m = problem.m();
  const int planes = decoding.parts * kBlockSteps;
  const Tiles rows = Tiles::Of(m, 1);
  const Staged staged(rows, planes, b.view.blocks, decoding.dtype, workspace);
  const int blocks = staged.blocks;
  const Tensor a = staged.Matrix(m, workspace.device());
  // Whole tiles of the matrix units.
  const std::int64_t width =
      std::min(problem.n(), RoundUp(kMostPanelElements / std::max(m, Extent(a, 1)) + 1, 128));
  const Staged decoded(Tiles::Of(width, 1), planes, blocks, decoding.dtype, workspace);
  auto* const sums = static_cast<float*>(workspace.Take(m * width * sizeof(float)));
  auto* const scales =
      static_cast<float*>(workspace.Take(decoding.defers_scales ? width * sizeof(float) : 0));

  void* const stream = workspace.stream();
  Stage({problem.a}, rows, {b.view, nullptr, b.view.blocks},
        b.activations == Activations::kInt8 ? Staging::kRoundedFloats : Staging::kFloats, staged,
        stream);
  for (std::int64_t first = 0; first < problem.n(); first += width) {
    const Panel panel{first, std::min(width, problem.n() - first), scales};
    Launch(DecodeKernel, DivideRoundingUp(panel.columns * blocks, kBlockThreads), stream, b.view,
           panel, Divisor(blocks), decoded);
    const Tensor weights = decoded.Matrix(panel.columns, a.device());
    const Tensor y(sums, {a.size(0), weights.size(0)}, a.device());
    MultiplyFloats({a, Transposed(weights), y, y, 1, 0}, library, workspace);
    Launch(FinishKernel, DivideRoundingUp(m * panel.columns, kBlockThreads), stream, sums,
           m * panel.columns, panel, Divisor(panel.columns), Epilogue(problem));
  }
}

}  // namespace

void MultiplyByPack(const GemmProblem& problem, const BlasLibrary& library, Workspace& workspace) {
  const BlasLibrary plain{library.accumulate, library.try_fused};
  for (std::int64_t batch = 0; batch < problem.batch_count(); ++batch) {
    const GemmProblem one = problem.Batch(batch);
    const auto& b = static_cast<const DeviceMatrix&>(problem.opaque_b->MatrixAt(one.b));
    if (one.m() > kMostFewRows) {
      MultiplyManyRows(one, b, plain, workspace);
    } else {
      MultiplyFewRows({one.a}, Tiles::Of(one.m(), one.m() == 1 ? 1 : Tiles::kHeight),
                      {b.view, nullptr, b.view.blocks}, b.activations, Epilogue(one), workspace);
    }
  }
}

}  // namespace infini::ops::cuda
