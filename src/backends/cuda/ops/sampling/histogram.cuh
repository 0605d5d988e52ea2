#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_HISTOGRAM_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_HISTOGRAM_CUH_

// A block's histogram. Its sums are integers, so they are exact in whatever order they are made.
// The whole block calls every function but `Add`.

#include <cstdint>

#include "backends/cuda/reduce.cuh"

namespace infini::ops::cuda::sampling {

/// A count of tokens, or a mass in fixed point.
using Amount = std::uint64_t;

class Histogram {
 public:
  // 16 KiB. Two rounds tell 16-bit logits apart, or the tokens of a vocabulary; three do float32.
  static constexpr int kMostBins = 2048;

  struct Place {
    int bin;
    /// The sum of the bins before it.
    Amount before;
  };

  /// Empties the bins.
  INFINI_OPS_KERNEL_INLINE explicit Histogram(int bins) : bins_(bins) {
    __syncthreads();  // Others may still be reading the last one.
    for (unsigned bin = threadIdx.x; bin < static_cast<unsigned>(bins); bin += blockDim.x) {
      Shared().low[bin] = Shared().high[bin] = 0;
    }
    __syncthreads();
  }

  /// In two halves, as shared memory has fast atomics only for 32 bits.
  INFINI_OPS_KERNEL_INLINE static void Add(int bin, Amount amount) {
    if (amount == 0) return;
    const auto low = static_cast<unsigned>(amount);
    const bool carries = atomicAdd(&Shared().low[bin], low) > ~low;
    const unsigned high = static_cast<unsigned>(amount >> 32U) + (carries ? 1 : 0);
    if (high > 0) atomicAdd(&Shared().high[bin], high);
  }

  /// Ends the adding. Each thread sums a run of bins, and learns the sum of those before it.
  INFINI_OPS_KERNEL_INLINE void Close() {
    __syncthreads();
    own_ = 0;
    for (int bin = FirstBinOf(threadIdx.x); bin < FirstBinOf(threadIdx.x + 1); ++bin) {
      own_ += AmountIn(bin);
    }
    before_ = 0;
    Amount of_lanes = own_;
    for (int bit = 1; bit < kShuffleLanes; bit *= 2) {
      const Amount of_other_lanes = ShuffleXor(of_lanes, bit);
      if ((threadIdx.x & bit) != 0) before_ += of_other_lanes;
      of_lanes += of_other_lanes;
    }
    if (threadIdx.x % kShuffleLanes == 0) Shared().of_group[threadIdx.x / kShuffleLanes] = of_lanes;
    __syncthreads();
    total_ = 0;
    for (unsigned group = 0; group < blockDim.x / kShuffleLanes; ++group) {
      if (group == threadIdx.x / kShuffleLanes) before_ += total_;
      total_ += Shared().of_group[group];
    }
  }

  INFINI_OPS_KERNEL_INLINE Amount total() const { return total_; }

  /// The first bin at which the running sum reaches `wanted`, which is from 1 to `total()`. There
  /// is one call at most, before the next histogram is made.
  INFINI_OPS_KERNEL_INLINE Place Find(Amount wanted) const {
    if (before_ < wanted && wanted <= before_ + own_) {
      Place place{FirstBinOf(threadIdx.x), before_};
      while (place.before + AmountIn(place.bin) < wanted) place.before += AmountIn(place.bin++);
      Shared().found = place;
    }
    __syncthreads();
    return Shared().found;
  }

 private:
  struct Memory {
    unsigned low[kMostBins];
    unsigned high[kMostBins];
    Amount of_group[kMostBlockThreads / kShuffleLanes];
    Place found;
  };

  INFINI_OPS_KERNEL_INLINE static Memory& Shared() {
    __shared__ Memory memory;
    return memory;
  }

  INFINI_OPS_KERNEL_INLINE static Amount AmountIn(int bin) {
    return Amount{Shared().high[bin]} << 32U | Shared().low[bin];
  }

  INFINI_OPS_KERNEL_INLINE int FirstBinOf(unsigned thread) const {
    return static_cast<int>(thread * bins_ / blockDim.x);
  }

  int bins_;
  Amount own_ = 0;
  Amount before_ = 0;
  Amount total_ = 0;
};

}  // namespace infini::ops::cuda::sampling

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_HISTOGRAM_CUH_
