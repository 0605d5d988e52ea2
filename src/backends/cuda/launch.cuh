#ifndef INFINI_OPS_BACKENDS_CUDA_LAUNCH_CUH_
#define INFINI_OPS_BACKENDS_CUDA_LAUNCH_CUH_

#include <algorithm>
#include <cstdint>

#include "backends/cuda/device_math.cuh"

namespace infini::ops::cuda {

// A multiple of every warp size, and small enough to spread a small tensor over the device.
inline constexpr int kBlockThreads = 128;
// About as many threads as the largest devices run at once.
inline constexpr std::int64_t kResidentThreads = std::int64_t{1} << 18;

/// HIP counts a grid's threads in 32 bits.
inline constexpr std::int64_t kMostGridThreads = std::int64_t{1} << 30;

template <class... Parameters, class... Arguments>
void LaunchGrid(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, void* stream,
                const Arguments&... arguments) {
  kernel<<<blocks, threads, 0, static_cast<Stream>(stream)>>>(arguments...);
  CheckRuntime(INFINI_OPS_RUNTIME(GetLastError)(),
               INFINI_OPS_QUOTE(INFINI_OPS_RUNTIME(LaunchKernel)));
}

/// For a kernel of `kBlockThreads` that loops over what the largest grid leaves.
template <class Kernel, class... Arguments>
void Launch(Kernel kernel, std::int64_t blocks, void* stream, const Arguments&... arguments) {
  const auto grid = static_cast<unsigned>(std::min(blocks, kMostGridThreads / kBlockThreads));
  LaunchGrid(kernel, grid, kBlockThreads, stream, arguments...);
}

/// A loop over items starts at `FirstItem()`, and goes on in steps of `GridThreads()`.
INFINI_OPS_KERNEL_INLINE std::int64_t FirstItem() {
  return std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}
INFINI_OPS_KERNEL_INLINE std::int64_t GridThreads() {
  return std::int64_t{gridDim.x} * kBlockThreads;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_LAUNCH_CUH_
