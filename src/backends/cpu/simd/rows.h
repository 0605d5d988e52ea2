#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_ROWS_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_ROWS_H_

// How row-wise kernels get at their rows: as adjacent elements, through scratch if need be.

#include <cstdint>
#include <type_traits>

#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/passes.h"
#include "core/rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// The size of the buffer that `Rows` needs for this tensor.
inline std::int64_t StagingBytes(const Tensor& tensor) {
  return tensor.stride(-1) == 1 ? 0 : Extent(tensor, -1) * ElementBytes(tensor);
}

template <class T>
class Rows {
 public:
  Rows(const Tensor& tensor, void* buffer)
      : tensor_(tensor), stride_(tensor.stride(-1)), buffer_(static_cast<T*>(buffer)) {}

  /// In the tensor's own memory.
  INFINI_OPS_SIMD_INLINE T* Start(std::int64_t row) const {
    // Matrices, which most tensors merge into, are spared a call that short rows would feel.
    return tensor_.ndim() == 2 ? tensor_.data_as<T>() + row * tensor_.strides()[0]
                               : RowStart<T>(tensor_, row);
  }

  INFINI_OPS_SIMD_INLINE const T* Read(std::int64_t row) const {
    if (stride_ == 1) return Start(row);
    Copy(Start(row), stride_, buffer_, 1);
    return buffer_;
  }

  /// Where to write a row, before `Commit`.
  INFINI_OPS_SIMD_INLINE T* Draft(std::int64_t row) const {
    return stride_ == 1 ? Start(row) : buffer_;
  }

  /// A draft that starts as the row is.
  INFINI_OPS_SIMD_INLINE T* Edit(std::int64_t row) const {
    Read(row);
    return Draft(row);
  }

  INFINI_OPS_SIMD_INLINE void Commit(std::int64_t row) const {
    if (stride_ != 1) Copy(buffer_, 1, Start(row), stride_);
  }

 private:
  [[gnu::noinline]] void Copy(const T* from, std::int64_t from_stride, T* to,
                              std::int64_t to_stride) const {
    const std::int64_t width = Extent(tensor_, -1);
    for (std::int64_t i = 0; i < width; ++i) to[i * to_stride] = from[i * from_stride];
  }

  const Tensor& tensor_;
  std::int64_t stride_;
  T* buffer_;
};

/// A row of any float dtype as adjacent values of `C`: where it lies, or else in `buffer`.
template <class C>
const C* ReadAs(const Tensor& tensor, std::int64_t row, C* buffer) {
  const std::int64_t width = Extent(tensor, -1);
  const std::int64_t stride = tensor.stride(-1);
  return VisitType(AllFloatTypes{}, tensor.dtype(), [&]<class T>(T) -> const C* {
    const T* start = RowStart<T>(tensor, row);
    if constexpr (std::is_same_v<T, C>) {
      if (stride == 1) return start;
    } else if constexpr (std::is_same_v<ComputeType<T>, C>) {
      if (stride == 1) {
        ForEachBundle<C>(width, [=](std::int64_t at, std::int64_t count) {
          StoreBundle(buffer + at, LoadBundle(start + at, count), count);
        });
        return buffer;
      }
    }
    for (std::int64_t i = 0; i < width; ++i) buffer[i] = static_cast<C>(ValueOf(start[i * stride]));
    return buffer;
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_ROWS_H_
