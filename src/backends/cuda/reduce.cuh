#ifndef INFINI_OPS_BACKENDS_CUDA_REDUCE_CUH_
#define INFINI_OPS_BACKENDS_CUDA_REDUCE_CUH_

// Reductions over the threads of a one-dimensional block, at any warp size. `combine` must be
// commutative: then every thread gets the same bits.

#include <cstring>

#include "backends/cuda/device_math.cuh"

namespace infini::ops::cuda {

inline constexpr int kNarrowestWarp = 32;
inline constexpr int kWidestWarp = 128;
inline constexpr int kMostBlockThreads = 1024;

INFINI_OPS_KERNEL_INLINE int WarpSize() {
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
  return 32;  // To nvcc's optimiser `warpSize` is a variable.
#else
  return warpSize;
#endif
}

/// The mask of a whole warp, whose type differs between vendors.
struct AllLanes {
  template <class Mask>
  INFINI_OPS_KERNEL_INLINE operator Mask() const {  // NOLINT(google-explicit-constructor)
    return ~Mask{0};
  }
};

/// The `value` of the lane whose number differs from this one's in `bits`. The whole warp calls it.
template <class T>
INFINI_OPS_KERNEL_INLINE T ShuffleXor(T value, int bits) {
  static_assert(sizeof(T) % sizeof(int) == 0);
  int words[sizeof(T) / sizeof(int)];
  memcpy(words, &value, sizeof(T));
  for (int& word : words) word = __shfl_xor_sync(AllLanes{}, word, bits);
  memcpy(&value, words, sizeof(T));
  return value;
}

struct Plus {
  template <class T>
  INFINI_OPS_KERNEL_INLINE T operator()(T a, T b) const {
    return a + b;
  }
};

/// Passes over NaN.
struct Greatest {
  INFINI_OPS_KERNEL_INLINE float operator()(float a, float b) const { return fmaxf(a, b); }
  INFINI_OPS_KERNEL_INLINE double operator()(double a, double b) const { return fmax(a, b); }
  INFINI_OPS_KERNEL_INLINE int operator()(int a, int b) const { return a < b ? b : a; }
};

/// Combines the values of each `lanes` neighbouring lanes, a power of two up to the warp size.
/// The whole warp calls it.
template <class T, class Combine>
INFINI_OPS_KERNEL_INLINE T WarpReduce(T value, Combine combine, int lanes = WarpSize()) {
#pragma unroll
  for (int bit = 1; bit < kWidestWarp; bit *= 2) {
    if (bit < WarpSize() && bit < lanes) value = combine(value, ShuffleXor(value, bit));
  }
  return value;
}

/// Combines the values of each `threads` neighbouring threads: a power of two or whole warps, and a
/// divisor of the block. The whole block calls it. It is a barrier only if `threads` exceed a warp.
template <class T, class Combine>
INFINI_OPS_KERNEL_INLINE T BlockReduce(T value, Combine combine, unsigned threads = blockDim.x) {
  __shared__ T of_warp[kMostBlockThreads / kNarrowestWarp];
  const unsigned lanes = WarpSize();
  value = WarpReduce(value, combine, threads);
  if (threads <= lanes) return value;

  if (threadIdx.x % lanes == 0) of_warp[threadIdx.x / lanes] = value;
  __syncthreads();
  const T* group = of_warp + (threadIdx.x - threadIdx.x % threads) / lanes;
  // With many warps, four lanes share the reading.
  const unsigned warps = threads / lanes;
  const unsigned readers = warps > 8 ? 4 : 1;
  unsigned warp = threadIdx.x & (readers - 1);
  value = group[warp];
  while ((warp += readers) < warps) value = combine(value, group[warp]);
  __syncthreads();  // The next call writes the same memory.
  return WarpReduce(value, combine, readers);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_REDUCE_CUH_
