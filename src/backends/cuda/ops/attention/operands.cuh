#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_OPERANDS_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_OPERANDS_CUH_

// Tensors as the attention kernels get them.

#include <cstdint>
#include <type_traits>

#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/cache_elements.cuh"
#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/pack.cuh"
#include "ops/attention.h"

namespace infini::ops::cuda::attention {

/// The offset of a head that is not there, and reads as zeros. Real offsets may be negative.
inline constexpr std::int64_t kAbsent = INT64_MIN;
inline constexpr int kMostBatchRank = kMaxRank - 3;

INFINI_OPS_KERNEL_INLINE std::int64_t Least(std::int64_t a, std::int64_t b) {
  return a < b ? a : b;
}

/// Neighbouring elements of a head, as many in every dtype.
inline constexpr int kPieceWidth = 8;
template <class T>
using Piece = Pack<T, kPieceWidth>;

/// Four sums or scores, which one access to shared memory can carry.
struct alignas(16) Quad {
  float at[4];
};

struct Elements : AnyElements {
  Elements() : Elements(Tensor(nullptr, Tensor::Shape{0})) {}
  explicit Elements(const Tensor& tensor) : AnyElements(tensor) {}

  INFINI_OPS_KERNEL_INLINE float FloatAt(std::int64_t offset) const {
    return Read<float>(ModelTypes{}, offset);
  }

  INFINI_OPS_KERNEL_INLINE void Write(std::int64_t offset, float value) const {
    VisitTypeOnDevice(ModelTypes{}, dtype, [&](auto element) {
      using T = decltype(element);
      As<T>()[offset] = Narrow<T>(value);
    });
  }
};

/// A tensor of one or two dimensions, if it is given.
struct Table : Elements {
  bool given = false;
  std::int64_t row_stride = 0;
  std::int64_t step = 0;

  Table() = default;
  explicit Table(const Tensor& tensor)
      : Elements(tensor), given(true), row_stride(tensor.stride(0)), step(tensor.stride(-1)) {}

  INFINI_OPS_KERNEL_INLINE float At(std::int64_t row, std::int64_t column) const {
    return FloatAt(row * row_stride + column * step);
  }

  /// For `IndexTypes`. A uint64 past the range of int64 comes out negative.
  INFINI_OPS_KERNEL_INLINE std::int64_t IndexAt(std::int64_t row, std::int64_t column = 0) const {
    return Read<std::int64_t>(IndexTypes{}, row * row_stride + column * step);
  }
};

/// [batch..., tokens, heads, size]
struct Operand : Elements {
  /// Whether each head is whole, aligned pieces.
  bool has_pieces = false;
  std::int64_t size = 0;
  std::int64_t step = 0;
  std::int64_t head_stride = 0;
  std::int64_t token_stride = 0;
  /// From the last dimension to the first.
  std::int64_t batch_strides[kMostBatchRank] = {};
  /// These three are for a cache of fp8 codes, whose elements are read without `FactorOf` their
  /// head.
  Float8Codec codec;
  const float* scales = nullptr;
  std::int64_t scale_step = 0;

  Operand() = default;
  explicit Operand(const Tensor& tensor)
      : Elements(tensor),
        has_pieces(ConsistsOfPacks(tensor, kPieceWidth)),
        size(Extent(tensor, -1)),
        step(tensor.stride(-1)),
        head_stride(tensor.stride(-2)),
        token_stride(tensor.stride(-3)) {
    for (int level = 0; level + 3 < static_cast<int>(tensor.ndim()); ++level) {
      batch_strides[level] = tensor.stride(-4 - level);
    }
  }

  Operand(const Tensor& codes, Float8 format, const Tensor& its_scales,
          accelerator::Workspace& workspace)
      : Operand(codes) {
    const Tensor vector = ScalesAsVector(its_scales, codes.size(-2), workspace);
    codec = Float8Codec(format);
    scales = vector.data_as<float>();
    scale_step = vector.stride(0);
  }

  INFINI_OPS_KERNEL_INLINE float FactorOf(std::int64_t head) const {
    return scales != nullptr ? scales[head * scale_step] * codec.unit() : 1;
  }

  /// From the start of a sequence or a page.
  INFINI_OPS_KERNEL_INLINE std::int64_t OffsetOf(std::int64_t token, std::int64_t head) const {
    return token * token_stride + head * head_stride;
  }

  /// Of the head at `offset`. This and the next give zeros past its end.
  INFINI_OPS_KERNEL_INLINE float ElementAt(std::int64_t offset, std::int64_t column) const {
    if (offset == kAbsent || column >= size) return 0;
    offset += column * step;
    return scales != nullptr ? codec.Decode(As<std::uint8_t>()[offset])[0] : FloatAt(offset);
  }

  template <class T>
  INFINI_OPS_KERNEL_INLINE Piece<T> PieceAt(std::int64_t offset, std::int64_t column) const {
    if (offset == kAbsent || column >= size) return {};
    return *reinterpret_cast<const Piece<T>*>(static_cast<const T*>(data) + offset + column);
  }

  /// Starts to bring that element's line of memory into L2, where the device can.
  template <class T>
  INFINI_OPS_KERNEL_INLINE void Prefetch([[maybe_unused]] std::int64_t offset,
                                         [[maybe_unused]] std::int64_t column) const {
#if defined(INFINI_OPS_HAS_NVIDIA_EXTENSIONS) && defined(__CUDA_ARCH__)
    if (offset == kAbsent || column >= size) return;
    asm volatile("prefetch.L2 [%0];" ::"l"(static_cast<const T*>(data) + offset + column));
#endif
  }

  template <class T>
  INFINI_OPS_KERNEL_INLINE void Widen(const Piece<T>& piece, float (&values)[kPieceWidth]) const {
    if constexpr (std::is_same_v<T, std::uint8_t>) {
#pragma unroll
      for (int i = 0; i < kPieceWidth; i += 2) {
        const Pack<Float16, 2> pair = codec.Decode(piece.words[i / 4] >> (i % 4 * 8));
        values[i] = pair[0];
        values[i + 1] = pair[1];
      }
    } else {
      piece.WidenTo(values);
    }
  }

  /// Rounds `value` into the head at `offset`, which is number `head`.
  INFINI_OPS_KERNEL_INLINE void Store(std::int64_t offset, std::int64_t head, std::int64_t column,
                                      float value) const {
    offset += column * step;
    if (scales == nullptr) return Write(offset, value);
    As<std::uint8_t>()[offset] = codec.Encode(value / scales[head * scale_step]);
  }
};

/// The batch dimensions that the operands share.
class Batch {
 public:
  explicit Batch(const Tensor& q) : rank_(static_cast<int>(q.ndim()) - 3) {
    for (int level = 0; level < rank_; ++level) {
      extents_[level] = Divisor(Extent(q, -4 - level));
      count_ *= Extent(q, -4 - level);
    }
  }

  std::int64_t count() const { return count_; }

  /// The first dimension is not wrapped round, so `index` may be a cache's row.
  INFINI_OPS_KERNEL_INLINE std::int64_t OffsetOf(const Operand& operand, std::int64_t index) const {
    std::int64_t offset = 0;
#pragma unroll 1
    for (int level = 0; level < rank_; ++level) {
      const std::int64_t position = level + 1 < rank_ ? extents_[level].Split(index) : index;
      offset += position * operand.batch_strides[level];
    }
    return offset;
  }

 private:
  int rank_;
  std::int64_t count_ = 1;
  Divisor extents_[kMostBatchRank];
};

}  // namespace infini::ops::cuda::attention

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_OPERANDS_CUH_
