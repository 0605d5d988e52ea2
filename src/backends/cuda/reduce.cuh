#ifndef INFINI_OPS_BACKENDS_CUDA_REDUCE_CUH_
#define INFINI_OPS_BACKENDS_CUDA_REDUCE_CUH_

// Reductions over the threads of a one-dimensional block, at any warp size. `combine` must be
// commutative: then every thread gets the same bits.

#include <cstring>

#include "backends/cuda/device_math.cuh"

namespace infini::ops::cuda {

/// A shuffle stays within a group of this many lanes. Warps have 32 to 128, but not every vendor's
/// shuffles span them.
inline constexpr int kShuffleLanes = 32;
inline constexpr int kWidestWarp = 128;
inline constexpr int kMostBlockThreads = 1024;

/// The `value` of the lane whose number differs from this one's in `bits`, which are less than
/// `kShuffleLanes`. The whole warp calls it.
template <class T>
INFINI_OPS_KERNEL_INLINE T ShuffleXor(T value, int bits) {
  static_assert(sizeof(T) % sizeof(int) == 0);
  int words[sizeof(T) / sizeof(int)];
  memcpy(words, &value, sizeof(T));
  for (int& word : words) word = __shfl_xor_sync(Vendor::kAllLanes, word, bits, kShuffleLanes);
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

/// Combines the values of each `lanes` neighbouring lanes, a power of two, or else of each group.
/// The whole warp calls it.
template <class T, class Combine>
INFINI_OPS_KERNEL_INLINE T GroupReduce(T value, Combine combine, int lanes) {
#pragma unroll
  for (int bit = 1; bit < kShuffleLanes; bit *= 2) {
    if (bit < lanes) value = combine(value, ShuffleXor(value, bit));
  }
  return value;
}

/// Combines the values of each `threads` neighbouring threads: a power of two or whole groups, and
/// a divisor of the block. The whole block calls it. It is a barrier only if `threads` exceed a
/// group.
template <class T, class Combine>
INFINI_OPS_KERNEL_INLINE T BlockReduce(T value, Combine combine, unsigned threads = blockDim.x) {
  __shared__ T of_group[kMostBlockThreads / kShuffleLanes];
  value = GroupReduce(value, combine, threads);
  if (threads <= kShuffleLanes) return value;

  if (threadIdx.x % kShuffleLanes == 0) of_group[threadIdx.x / kShuffleLanes] = value;
  __syncthreads();
  const T* own_groups = of_group + (threadIdx.x - threadIdx.x % threads) / kShuffleLanes;
  // With many groups, four lanes share the reading.
  const unsigned groups = threads / kShuffleLanes;
  const unsigned readers = groups > 8 ? 4 : 1;
  unsigned group = threadIdx.x & (readers - 1);
  value = own_groups[group];
  while ((group += readers) < groups) value = combine(value, own_groups[group]);
  __syncthreads();  // The next call writes the same memory.
  return GroupReduce(value, combine, readers);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_REDUCE_CUH_
