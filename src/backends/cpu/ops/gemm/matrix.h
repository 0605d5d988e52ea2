#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_MATRIX_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_MATRIX_H_

#include <cstdint>
#include <type_traits>

#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/simd.h"
#include "core/layout.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <class T>
struct Matrix {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  T* At(std::int64_t row, std::int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  Matrix From(std::int64_t row, std::int64_t column) const {
    return {At(row, column), row_stride, column_stride};
  }
  Matrix Transposed() const { return {data, column_stride, row_stride}; }
};

/// The last two dimensions of a tensor's first batch.
template <class T>
Matrix<T> MatrixOf(const Tensor& tensor) {
  // With no element there may be no address to add to. A single column is as contiguous as any.
  if (tensor.size(-2) == 0 || tensor.size(-1) == 0) return {tensor.data_as<T>(), 0, 0};
  return {tensor.data_as<T>(), tensor.stride(-2), tensor.size(-1) == 1 ? 1 : tensor.stride(-1)};
}

/// Two bfloat16 values that are neighbours along k, which the dot instruction takes as one.
using Pair = std::uint32_t;

/// Half of a `Pair`, as a product in float32 sees a pack of them. Two of its steps lie interleaved,
/// in the memory that they would take one after the other.
struct HalfOfPair {
  std::uint16_t bits;
};

/// Whether a pack of these is widened to float32 as it is read.
template <class Stored>
inline constexpr bool kIsWidened = kIsHalf<Stored> || std::is_same_v<Stored, HalfOfPair>;

/// What the kernels multiply when the operands are `T`, and how much of k each one covers.
template <class T>
using FactorOf = std::conditional_t<kIsa == Isa::kAvx512Bf16 && std::is_same_v<T, BFloat16>, Pair,
                                    ComputeType<T>>;
template <class F>
inline constexpr std::int64_t kDepthOf = std::is_same_v<F, Pair> ? 2 : 1;

/// What a pack holds: 16-bit floats stay that small.
template <class F, class T>
using Packed = std::conditional_t<std::is_same_v<F, Pair>, Pair, T>;

template <class F>
using SumOf = std::conditional_t<std::is_same_v<F, Pair>, float, ComputeType<F>>;

/// One vector of factors from up to `count` adjacent elements, and zeros past them.
template <class F, class T>
INFINI_OPS_SIMD_INLINE Wide<F> LoadFactors(const T* from, std::int64_t count) {
  if constexpr (std::is_same_v<F, Pair>) {
    if (count < 2 * kLanes<F>) return LoadBytes<Words>(from, count * kBytes<T>);
    return Load(reinterpret_cast<const Pair*>(from));
  } else {
    return Load(from, count);
  }
}

/// A pitch for rows of `columns`: an odd number of cache lines, so that rows share no cache set.
template <class F>
constexpr std::int64_t PitchFor(std::int64_t columns) {
  constexpr std::int64_t kLine = kCacheLineBytes / kBytes<F>;
  return (DivideRoundingUp(columns, kLine) | 1) * kLine;
}

/// The size, in whole units, of the fewest equal parts of at most `largest`.
constexpr std::int64_t EvenPart(std::int64_t size, std::int64_t largest, std::int64_t unit) {
  if (size <= largest) return RoundUp(size > 0 ? size : 1, unit);
  return RoundUp(DivideRoundingUp(size, DivideRoundingUp(size, largest)), unit);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_MATRIX_H_
