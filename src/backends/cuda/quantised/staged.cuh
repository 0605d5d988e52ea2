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
  static Tiles Of(std::int64_t rows) {
    const int height = rows == 1 ? 1 : kHeight;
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

/// `[rows, planes, blocks, 4]`. As floats, plane `i` is step `i % kBlockSteps` of each block.
struct Staged {
  /// Rounded to int8: the words of each half of a block, and then an `Int8Summary`.
  static constexpr int kInt8Planes = 3;

  Staged(std::int64_t rows, int planes, int blocks, DataType dtype,
         accelerator::Workspace& workspace)
      : Staged(workspace.TakeTensor(
                   {static_cast<Tensor::Size>(rows), Tensor::Size{kStepSize} * planes * blocks},
                   dtype),
               planes, blocks) {}

  template <class T>
  INFINI_OPS_KERNEL_INLINE Pack<T, kStepSize>& At(std::int64_t row, int plane, int block) const {
    return static_cast<Pack<T, kStepSize>*>(elements.data)[(row * planes + plane) * blocks + block];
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

  /// Its first rows, as a factor for BLAS.
  Tensor Matrix(std::int64_t rows, const Device& device) const {
    return {elements.data,
            {static_cast<Tensor::Size>(rows), Tensor::Size{kStepSize} * planes * blocks},
            elements.dtype,
            device};
  }

  AnyElements elements;
  int planes;
  int blocks;

 private:
  Staged(const Tensor& memory, int planes, int blocks)
      : elements(memory), planes(planes), blocks(blocks) {}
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
  kInOrder,        // Floats in their own order, across the planes: for weights that are floats.
  kFloats,         // Further planes repeat the first `kBlockSteps`.
  kRoundedFloats,  // The same, with the values that `kInt8` stands for.
  kInt8,
};

/// `matrices` is not read for `kInOrder`.
void Stage(const RowSource& source, const Tiles& tiles, const Matrices& matrices, Staging staging,
           const Staged& staged, void* stream);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_STAGED_CUH_
