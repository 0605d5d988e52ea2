#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_STAGED_CUH_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_STAGED_CUH_

// Activations of any dtype and strides are first *staged*: copied to scratch in the order of the
// packed K, padded with zeros, and arranged so that neighbouring threads load neighbouring bytes.

#include <cstdint>

#include "backends/common/workspace.h"
#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/pack.cuh"
#include "backends/cuda/quantised/matrix.h"
#include "ops/activation.h"

namespace infini::ops::cuda {

/// Rows that go through a matrix together. One that is not in use has none.
struct Tile {
  int matrix;
  int rows;
};

/// Tile `i` starts at row `i * height`.
struct Tiles {
  /// All that the few-rows kernel takes, but for a height of 1.
  static constexpr int kHeight = 8;

  /// Of that many rows in a run, for one matrix.
  static Tiles Of(std::int64_t rows, int height) {
    return {nullptr, DivideRoundingUp(rows, height), height, rows};
  }

  INFINI_OPS_KERNEL_INLINE Tile operator[](std::int64_t index) const {
    if (table) return table[index];
    const std::int64_t left = rows - index * height;
    return {0, left < height ? static_cast<int>(left) : height};
  }

  const Tile* table;  // On the device, or null.
  std::int64_t count;
  int height;
  std::int64_t rows;
};

/// One quantised matrix, or else the stack from which each tile takes its own.
struct Matrices {
  INFINI_OPS_KERNEL_INLINE MatrixView Of(Tile tile) const {
    MatrixView matrix = one;
    if (stack) matrix = stack[tile.matrix];
    return matrix;
  }

  MatrixView one;
  const MatrixView* stack;
  int most_blocks;
};

/// `[tiles, runs, rows of a tile, planes, blocks of a run, 4]`, so that what a thread reads for a
/// block lies at constant distances. As floats, plane `i` is step `i % kBlockSteps` of each block.
struct Staged {
  /// A plane of them is a cache line of float32.
  static constexpr int kRunBlocks = 8;
  /// Rounded to int8: the words of each half of a block, and then an `Int8Summary`.
  static constexpr int kInt8Planes = 3;

  Staged(const Tiles& tiles, int planes, std::int64_t least_blocks, DataType dtype,
         accelerator::Workspace& workspace)
      : elements(Tensor(nullptr, Tensor::Shape{0}, dtype)),
        height(tiles.height),
        planes(planes),
        blocks(static_cast<int>(RoundUp(least_blocks, kRunBlocks))) {
    const Tensor rows = Matrix(tiles.count * height, workspace.device());
    elements.data = workspace.TakeTensor(rows.shape(), dtype).data();
  }

  /// With `Staging::kInOrder`, which step along K that plane of that block holds.
  INFINI_OPS_KERNEL_INLINE static std::int64_t StepInOrder(int block, int plane) {
    const int in_run = block & (kRunBlocks - 1);
    return std::int64_t{block - in_run} * kBlockSteps + (plane * kRunBlocks + in_run);
  }

  /// That block in the first plane of the tile's first row.
  template <class T>
  INFINI_OPS_KERNEL_INLINE Pack<T, kStepSize>* InTile(std::int64_t tile, int block) const {
    const int in_run = block & (kRunBlocks - 1);
    return static_cast<Pack<T, kStepSize>*>(elements.data) +
           (tile * blocks + (block - in_run)) * height * planes + in_run;
  }

  template <class T>
  INFINI_OPS_KERNEL_INLINE Pack<T, kStepSize>& At(std::int64_t row, int plane, int block) const {
    const std::int64_t tile = height == 1 ? row : row / Tiles::kHeight;
    return InTile<T>(tile, block)[((row - tile * height) * planes + plane) * kRunBlocks];
  }

  /// Rounds the values of a step into a plane of floats.
  INFINI_OPS_KERNEL_INLINE void Store(std::int64_t row, int plane, int block,
                                      const float (&values)[kStepSize]) const {
    VisitTypeOnDevice(ModelTypes{}, elements.dtype, [&](auto element) {
      using Step = Pack<decltype(element), kStepSize>;
      At<decltype(element)>(row, plane, block) =
          Step::Of([&](int i) { return Step::Round(values[i]); });
    });
  }

  /// Its first rows, as a factor for BLAS if the tiles have a height of 1.
  Tensor Matrix(std::int64_t rows, const Device& device) const {
    return {elements.data,
            {static_cast<Tensor::Size>(rows), Tensor::Size{kStepSize} * planes * blocks},
            elements.dtype,
            device};
  }

  AnyElements elements;
  int height;
  int planes;
  int blocks;
};

/// The lanes of the last plane of int8 activations.
enum Int8Summary : std::uint8_t { kScale, kSumOfFirstHalf, kSumOfSecondHalf };

/// Where the rows to stage come from.
struct RowSource {
  Tensor values;  // [rows, K], or with a gate [rows, 2 K].
  /// On the device, which row of the values each row of the tiles is. Null if they are the same.
  const int* chosen = nullptr;
  /// If there is one, a row is `gate(first half) * second half`.
  Activation gate = Activation::kNone;
};

enum class Staging : std::uint8_t {
  kInOrder,  // A run's floats in their own order, across its planes: for weights that are floats.
  kFloats,   // Further planes repeat the first `kBlockSteps`.
  kRoundedFloats,  // The same, with the values that `kInt8` stands for.
  kInt8,
};

/// `matrices` is not read for `kInOrder`.
void Stage(const RowSource& source, const Tiles& tiles, const Matrices& matrices, Staging staging,
           const Staged& staged, void* stream);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_STAGED_CUH_
