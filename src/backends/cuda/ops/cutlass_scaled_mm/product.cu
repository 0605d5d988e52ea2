#include "backends/common/runtime.h"
#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/cutlass_scaled_mm/product.h"
#include "backends/cuda/rows.cuh"
#include "backends/cuda/tile_product.cuh"

namespace infini::ops::cuda {
namespace {

class ScaledOutput {
 public:
  explicit ScaledOutput(const ScaledProductProblem& problem)
      : row_scales_(problem.row_scales),
        column_scales_(problem.column_scales),
        bias_(problem.bias),
        out_(problem.out) {}

  INFINI_OPS_KERNEL_INLINE void Write(std::int64_t row, std::int64_t column, int sum) const {
    float value = static_cast<float>(sum) * row_scales_.Read<float>(OnlyFloat32{}, 0, row) *
                  column_scales_.Read<float>(OnlyFloat32{}, 0, column);
    if (bias_.width() > 0) value += bias_.Read<float>(ModelTypes{}, 0, column);
    out_.Write(ModelTypes{}, row, column, value);
  }

 private:
  AnyMatrix row_scales_;
  AnyMatrix column_scales_;
  AnyMatrix bias_;
  AnyMatrix out_;
};

/// Lines of int8, read four at a time.
class Quads {
 public:
  explicit Quads(const Tensor& lines)
      : data_(lines.data_as<const std::uint8_t>()),
        pitch_(lines.stride(0)),
        stride_(lines.stride(1)),
        length_(Extent(lines, 1)),
        are_words_(ConsistsOfPacks(lines, 4)) {}

  /// The first is lowest, and zeros follow the line's end.
  INFINI_OPS_KERNEL_INLINE int operator()(std::int64_t line, std::int64_t quad) const {
    const std::uint8_t* const first = data_ + line * pitch_ + 4 * quad * stride_;
    if (are_words_) return *reinterpret_cast<const int*>(first);
    unsigned word = 0;
    for (int i = 0; i < 4 && 4 * quad + i < length_; ++i) {
      word |= unsigned{first[i * stride_]} << 8 * i;
    }
    return static_cast<int>(word);
  }

 private:
  const std::uint8_t* data_;
  std::int64_t pitch_;
  std::int64_t stride_;
  std::int64_t length_;
  bool are_words_;
};

INFINI_OPS_KERNEL_INLINE int AddDotOfQuads(int sum, int a, int b) {
#if defined(INFINI_OPS_HAS_NVIDIA_EXTENSIONS) && defined(__CUDA_ARCH__)
  return __dp4a(a, b, sum);
#else
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<std::int8_t>(a >> shift) * static_cast<std::int8_t>(b >> shift);
  }
  return sum;
#endif
}

struct MultiplyQuads {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    // Neighbouring blocks share columns, whose weights are then read from memory once.
    std::int64_t tile = team.task;
    const std::int64_t top = tiles_down.Split(tile) * kTileRows;
    const std::int64_t left = tile * kTileColumns;
    MultiplyTile<int>(
        PartBefore(m, top, kTileRows), PartBefore(n, left, kTileColumns), quads,
        [&](int row, std::int64_t quad) { return rows(top + row, quad); },
        [&](int column, std::int64_t quad) { return columns(left + column, quad); },
        [](int sum, int a, int b) { return AddDotOfQuads(sum, a, b); },
        [&](int row, int column, int sum) { out.Write(top + row, left + column, sum); });
  }

  Quads rows;
  Quads columns;
  ScaledOutput out;
  std::int64_t m;
  std::int64_t n;
  std::int64_t quads;
  Divisor tiles_down;
};

__global__ void __launch_bounds__(kBlockThreads)
    ScaleSumsKernel(const std::int32_t* sums, std::int64_t count, Divisor width, ScaledOutput out) {
  for (std::int64_t item = FirstItem(); item < count; item += GridThreads()) {
    std::int64_t row = item;
    const std::int64_t column = width.Split(row);
    out.Write(row, column, sums[item]);
  }
}

}  // namespace

void MultiplyScaled(const ScaledProductProblem& problem, void* stream) {
  const std::int64_t down = DivideRoundingUp(problem.m(), kTileRows);
  const MultiplyQuads work{Quads(problem.a), Quads(problem.b.T()), ScaledOutput(problem),
                           problem.m(),      problem.n(),          DivideRoundingUp(problem.k(), 4),
                           Divisor(down)};
  LaunchTeams<kBlockThreads>(work, down * DivideRoundingUp(problem.n(), kTileColumns),
                             kBlockThreads, stream);
}

void ScaleSums(const ScaledProductProblem& problem, const std::int32_t* sums, void* stream) {
  const std::int64_t count = problem.m() * problem.n();
  Launch(ScaleSumsKernel, DivideRoundingUp(count, kBlockThreads), stream, sums, count,
         Divisor(problem.n()), ScaledOutput(problem));
}

template <>
bool NeedsFloat64(const ScaledProductProblem& /*problem*/) {
  return false;
}

template <>
void Run(const ScaledProductProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  MultiplyScaled(problem, handle.stream());
}

}  // namespace infini::ops::cuda
