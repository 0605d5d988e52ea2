#ifndef INFINI_OPS_BACKENDS_CUDA_PACK_CUH_
#define INFINI_OPS_BACKENDS_CUDA_PACK_CUH_

// Adjacent elements that a thread loads or stores at once, and which tensors allow that.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backends/cuda/device_math.cuh"
#include "core/layout.h"

namespace infini::ops::cuda {

/// The elements of the widest load, which has 16 bytes.
template <class T>
inline constexpr int kPackWidth = 16 / sizeof(T);

/// The elements stay in whole words until they are used: unpacking one would make a thread wait for
/// its load before it starts the next.
template <class T, int kWidth = kPackWidth<T>>
struct alignas(std::min(kWidth, kPackWidth<T>) * sizeof(T)) Pack {
  static constexpr int kLanes = kWidth;
  static constexpr int kLanesInWord = std::clamp<int>(4 / sizeof(T), 1, kWidth);
  using Bits = UnsignedOfSize<sizeof(T)>;
  using Word = UnsignedOfSize<sizeof(T) * kLanesInWord>;

  INFINI_OPS_KERNEL_INLINE static Bits Round(ComputeType<T> value) {
    const Native<T> element = Narrow<T>(value);
    Bits bits;
    memcpy(&bits, &element, sizeof(T));
    return bits;
  }

  template <class BitsOfLane>
  INFINI_OPS_KERNEL_INLINE static Pack Of(const BitsOfLane& bits_of) {
    Pack pack = {};
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) {
      pack.words[lane / kLanesInWord] |= Word{bits_of(lane)} << Shift(lane);
    }
    return pack;
  }

  INFINI_OPS_KERNEL_INLINE Bits BitsAt(int lane) const {
    return static_cast<Bits>(words[lane / kLanesInWord] >> Shift(lane));
  }

  INFINI_OPS_KERNEL_INLINE ComputeType<T> operator[](int lane) const {
    const Bits bits = BitsAt(lane);
    Native<T> element;
    memcpy(static_cast<void*>(&element), &bits, sizeof(T));
    return Widen<T>(element);
  }

  INFINI_OPS_KERNEL_INLINE void WidenTo(ComputeType<T> (&values)[kLanes]) const {
#pragma unroll
    for (int lane = 0; lane < kLanes; ++lane) values[lane] = (*this)[lane];
  }

  Word words[kLanes / kLanesInWord];

 private:
  INFINI_OPS_KERNEL_INLINE static int Shift(int lane) {
    return lane % kLanesInWord * 8 * static_cast<int>(sizeof(T));
  }
};

template <class T, int kWidth>
INFINI_OPS_KERNEL_INLINE Pack<T, kWidth> LoadPack(const Native<T>* from, bool repeats) {
  if (!repeats) return *reinterpret_cast<const Pack<T, kWidth>*>(from);
  const auto bits = reinterpret_cast<const Pack<T, 1>*>(from)->BitsAt(0);
  return Pack<T, kWidth>::Of([&](int /*lane*/) { return bits; });
}

template <class Out, int kWidth, class Function, class... Packs>
INFINI_OPS_KERNEL_INLINE void StorePack(Native<Out>* to, const Function& function,
                                        const Packs&... packs) {
  using Result = Pack<Out, kWidth>;
  *reinterpret_cast<Result*>(to) =
      Result::Of([&](int lane) { return Result::Round(function(packs[lane]...)); });
}

/// Whether every pack of `width` elements along the last dimension is aligned, or one value.
inline bool HasAlignedPacks(const Tensor& tensor, int width) {
  if (tensor.stride(-1) == 0) return true;
  const auto is_whole = [&](Tensor::Stride stride) { return stride % width == 0; };
  return tensor.stride(-1) == 1 &&
         reinterpret_cast<std::uintptr_t>(tensor.data()) % (width * tensor.element_size()) == 0 &&
         std::all_of(tensor.strides().begin(), tensor.strides().end() - 1, is_whole);
}

/// Whether its rows are whole aligned packs, without repeats.
inline bool ConsistsOfPacks(const Tensor& tensor, int width) {
  return tensor.ndim() > 0 && tensor.stride(-1) == 1 && Extent(tensor, -1) % width == 0 &&
         HasAlignedPacks(tensor, width);
}

struct Identity {
  template <class T>
  __device__ T operator()(T value) const {
    return value;
  }
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_PACK_CUH_
