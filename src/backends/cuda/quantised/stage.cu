#include <limits>

#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/quantised/epilogue.cuh"
#include "backends/cuda/quantised/reader.cuh"
#include "backends/cuda/quantised/staged.cuh"
#include "backends/cuda/reduce.cuh"

namespace infini::ops::cuda {
namespace {

/// Below this a scale would be subnormal, and its inverse might not be finite.
constexpr float kLeastLargest = 127 * std::numeric_limits<float>::min();

struct RowsToStage {
  AnyMatrix values;
  const int* chosen;
  Activation gate;
  std::int64_t k;
  Staging staging;
  Divisor blocks;
  std::int64_t count;
};

struct StepOfRow {
  std::int64_t row;
  int block;
  int step;
};

INFINI_OPS_KERNEL_INLINE void ReadStep(const RowsToStage& rows, const MatrixView& matrix,
                                       const StepOfRow& at, float (&values)[kStepSize]) {
  const bool is_in_order = rows.staging == Staging::kInOrder;
  if (!is_in_order && at.block >= matrix.blocks) return;
  const std::int64_t row = rows.chosen ? rows.chosen[at.row] : at.row;
  const std::int64_t step = is_in_order ? Staged::StepInOrder(at.block, at.step)
                                        : std::int64_t{at.block} * kBlockSteps + at.step;
#pragma unroll
  for (int i = 0; i < kStepSize; ++i) {
    const std::int64_t place = step * kStepSize + i;
    const std::int64_t k = !is_in_order && matrix.order ? matrix.order[place] : place;
    if (k < 0 || k >= rows.k) continue;
    values[i] = rows.values.Read<float>(ModelTypes{}, row, k);
    if (rows.gate == Activation::kNone) continue;
    values[i] =
        Activated(rows.gate, values[i]) * rows.values.Read<float>(ModelTypes{}, row, rows.k + k);
  }
}

/// Makes the values whole numbers of up to 127 in size, and returns their block's scale. The whole
/// warp calls it, with a block's steps in neighbouring lanes.
INFINI_OPS_KERNEL_INLINE float RoundToInt8(float (&values)[kStepSize]) {
  // Compared as integers, so that NaN is the largest, and reaches the scale.
  int magnitude = BitsAs<int>(kLeastLargest);
#pragma unroll
  for (const float value : values)
    magnitude = Greatest{}(magnitude, BitsAs<int>(value) & 0x7fffffff);
  const auto largest = BitsAs<float>(GroupReduce(magnitude, Greatest{}, kBlockSteps));
  const float inverse = 127 / largest;
#pragma unroll
  for (float& value : values) value = fmaf(value, inverse, kCarrier) - kCarrier;
  return largest / 127;
}

/// The whole warp calls it.
INFINI_OPS_KERNEL_INLINE void StoreInt8(const Staged& staged, const StepOfRow& at, bool is_in_use,
                                        const float (&whole)[kStepSize], float scale) {
  const float sum = GroupReduce(whole[0] + whole[1] + whole[2] + whole[3], Plus{}, kHalfSteps);
  if (!is_in_use) return;
  std::uint32_t bytes = 0;
#pragma unroll
  for (int i = 0; i < kStepSize; ++i)
    bytes |= (BitsAs<std::uint32_t>(whole[i] + kCarrier) & 0xffU) << 8 * i;
  const int half = at.step / kHalfSteps;
  staged.At<float>(at.row, half, at.block).words[at.step % kHalfSteps] = bytes;
  auto& summary = staged.At<float>(at.row, Staged::kInt8Planes - 1, at.block).words;
  if (at.step == 0) summary[kScale] = BitsAs<std::uint32_t>(scale);
  if (at.step % kHalfSteps == 0) summary[kSumOfFirstHalf + half] = BitsAs<std::uint32_t>(sum);
}

/// A thread takes a step. All of a block of threads go round together, for the sake of shuffles.
__global__ void __launch_bounds__(kBlockThreads)
    StageKernel(RowsToStage rows, Tiles tiles, Matrices matrices, Staged staged) {
  for (std::int64_t item = FirstItem(); item - threadIdx.x < rows.count; item += GridThreads()) {
    StepOfRow at{item / kBlockSteps, 0, static_cast<int>(item % kBlockSteps)};
    at.block = static_cast<int>(rows.blocks.Split(at.row));
    const std::int64_t index = tiles.height == 1 ? at.row : at.row / Tiles::kHeight;
    const Tile tile = item < rows.count ? tiles[index] : Tile{};
    const bool is_in_use = at.row - index * tiles.height < tile.rows;
    float values[kStepSize] = {};
    if (is_in_use) ReadStep(rows, matrices.Of(tile), at, values);

    if (rows.staging == Staging::kInt8) {
      const float scale = RoundToInt8(values);
      StoreInt8(staged, at, is_in_use, values, scale);
      continue;
    }
    if (rows.staging == Staging::kRoundedFloats) {
      const float scale = RoundToInt8(values);
#pragma unroll
      for (float& value : values) value *= scale;
    }
    for (int plane = at.step; is_in_use && plane < staged.planes; plane += kBlockSteps) {
      staged.Store(at.row, plane, at.block, values);
    }
  }
}

}  // namespace

void Stage(const RowSource& source, const Tiles& tiles, const Matrices& matrices, Staging staging,
           const Staged& staged, void* stream) {
  const std::int64_t count = tiles.rows * staged.blocks * kBlockSteps;
  if (count == 0) return;
  const std::int64_t k = Extent(source.values, 1) / (source.gate == Activation::kNone ? 1 : 2);
  const RowsToStage rows{AnyMatrix(source.values), source.chosen, source.gate, k, staging,
                         Divisor(staged.blocks),   count};
  Launch(StageKernel, DivideRoundingUp(count, kBlockThreads), stream, rows, tiles, matrices,
         staged);
}

}  // namespace infini::ops::cuda
