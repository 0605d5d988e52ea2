#ifndef INFINI_OPS_BACKENDS_CUDA_PACK_CUH_
#define INFINI_OPS_BACKENDS_CUDA_PACK_CUH_

// Adjacent elements that a thread loads or stores at once, and which tensors allow that.

#include <algorithm>
#include <cstdint>

#include "backends/cuda/device_math.cuh"
#include "core/layout.h"

namespace infini::ops::cuda {

/// The elements of the widest load, which has 16 bytes.
template <class T>
inline constexpr int kPackWidth = 16 / sizeof(T);

template <class T, int kWidth>
struct alignas(sizeof(T) * kWidth) Pack {
  using Type = T;
  Native<T> lanes[kWidth];
};

template <class T, int kWidth>
INFINI_OPS_KERNEL_INLINE Pack<T, kWidth> LoadPack(const Native<T>* from, bool repeats) {
  if (!repeats) return *reinterpret_cast<const Pack<T, kWidth>*>(from);
  Pack<T, kWidth> pack;
  const Native<T> value = *from;
  for (Native<T>& lane : pack.lanes) lane = value;
  return pack;
}

template <class Out, int kWidth, class Function, class... Packs>
INFINI_OPS_KERNEL_INLINE void StorePack(Native<Out>* to, const Function& function,
                                        const Packs&... packs) {
  Pack<Out, kWidth> result;
  for (int lane = 0; lane < kWidth; ++lane) {
    result.lanes[lane] = Narrow<Out>(function(Widen<typename Packs::Type>(packs.lanes[lane])...));
  }
  *reinterpret_cast<Pack<Out, kWidth>*>(to) = result;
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
