#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_FUSED_MOE_FLOAT_EXPERTS_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_FUSED_MOE_FLOAT_EXPERTS_CUH_

// Experts that are strided floats, as the `Weights` of the few-rows kernel.

#include <cstdint>
#include <type_traits>

#include "backends/cuda/quantised/few_rows.cuh"

namespace infini::ops::cuda {

/// `T` is the dtype of a stack whose steps along K are aligned packs, or void for any stack.
template <class T>
struct FloatExperts {
  static constexpr int kPlanes = kBlockSteps;

  /// `stack` is `[E, K, N]`.
  FloatExperts(const Tensor& stack, int blocks)
      : elements(stack),
        expert_stride(stack.stride(0)),
        depth_stride(stack.stride(1)),
        column_stride(stack.stride(2)),
        k(Extent(stack, 1)),
        n(Extent(stack, 2)),
        blocks(blocks) {}

  INFINI_OPS_KERNEL_INLINE FloatExperts Of(Tile tile) const {
    FloatExperts one = *this;
    one.start = tile.matrix * expert_stride;
    return one;
  }

  /// The rows are staged `kInOrder`, so that neighbouring threads take neighbouring steps.
  template <class Sums>
  INFINI_OPS_KERNEL_INLINE static void AddBlock(const FloatExperts& matrix, std::int64_t column,
                                                int block, Sums& sums) {
    constexpr int kUnrolledSteps = std::is_void_v<T> ? 1 : kBlockSteps / 2;
#pragma unroll 1
    for (int first = 0; first < kBlockSteps; first += kUnrolledSteps) {
      float weights[kUnrolledSteps][kQuad][kStepSize];
#pragma unroll
      for (int i = 0; i < kUnrolledSteps * kQuad; ++i) {
        const std::int64_t step = Staged::StepInOrder(block, first + i / kQuad);
        matrix.Load(column + i % kQuad, step * kStepSize, weights[i / kQuad][i % kQuad]);
      }
      sums.Add(first, weights);
    }
  }

  /// Zeros where there is no weight.
  INFINI_OPS_KERNEL_INLINE void Load(std::int64_t column, std::int64_t front,
                                     float (&weights)[kStepSize]) const {
    const std::int64_t offset = start + column * column_stride;
    if constexpr (std::is_void_v<T>) {
#pragma unroll
      for (int i = 0; i < kStepSize; ++i) {
        const bool exists = column < n && front + i < k;
        weights[i] =
            exists ? elements.Read<float>(ModelTypes{}, offset + (front + i) * depth_stride) : 0;
      }
    } else {
      Pack<T, kStepSize> step = {};
      if (column < n && front < k)
        step = LoadPack<T, kStepSize>(elements.As<T>() + offset + front, false);
      step.WidenTo(weights);
    }
  }

  AnyElements elements;
  std::int64_t expert_stride;
  std::int64_t depth_stride;
  std::int64_t column_stride;
  std::int64_t k;
  std::int64_t n;
  int blocks;
  std::int64_t start = 0;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_FUSED_MOE_FLOAT_EXPERTS_CUH_
