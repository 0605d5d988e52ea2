// What a vendor's compiler gives to a kernel. The stand-in compiler includes it in every file.

#ifndef INFINI_OPS_TESTS_STANDINS_CUDA_DEVICE_CODE_H_
#define INFINI_OPS_TESTS_STANDINS_CUDA_DEVICE_CODE_H_

#include <math.h>  // The device's maths functions are in the global namespace.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

#include "cuda/executor/access_checks.h"
#include "cuda/executor/executor.h"

namespace standin {

void EnqueueKernel(Index grid, Index block, std::size_t shared_bytes, struct CUstream_st* stream,
                   std::function<void()> thread);

// `kernel<<<grid, block>>>(arguments)` is compiled as `Launch(kernel, grid, block)(arguments)`.
template <typename... Parameters>
auto Launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes = 0,
            CUstream_st* stream = nullptr) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "parameters travel as bytes");
  static_assert((sizeof(Parameters) + ... + 0) <= 4096, "a kernel takes 4 KiB of parameters");
  return [=](Parameters... arguments) {
    // Not checked itself, as it reads the arguments from the host's heap.
    const auto thread = [=]() __attribute__((no_sanitize("kernel-address"))) {
      SetAccessChecks(true);
      kernel(arguments...);
      SetAccessChecks(false);
    };
    EnqueueKernel({grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, stream,
                  thread);
  };
}

template <typename T>
T Shuffle(std::uint64_t mask, T value, int width, int source) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  bits = ExchangeInWarp(mask, bits, width, source);
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

}  // namespace standin

using standin::blockDim, standin::blockIdx, standin::gridDim, standin::threadIdx, standin::warpSize;

// Threads take turns only at barriers and shuffles, so any sum is atomic.
template <typename T, typename = std::enable_if_t<std::is_integral_v<T> && sizeof(T) == 4>>
T atomicAdd(T* sum, std::common_type_t<T> term) {
  return std::exchange(*sum, *sum + term);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the language's own names.

// Blocks run one after another, so they can all use the same storage.
#undef __shared__
#define __shared__ static

inline void __syncthreads() { standin::SyncBlock(); }

// Every running lane must take part, and be in the mask.
template <typename T>
T __shfl_sync(std::uint64_t mask, T value, int lane, int width = warpSize) {
  return standin::Shuffle(mask, value, width, standin::Lane() / width * width + lane % width);
}

template <typename T>
T __shfl_xor_sync(std::uint64_t mask, T value, unsigned lane_bits, int width = warpSize) {
  return standin::Shuffle(mask, value, width, int(unsigned(standin::Lane()) ^ lane_bits));
}

template <typename T>
T __shfl_up_sync(std::uint64_t mask, T value, int distance, int width = warpSize) {
  return standin::Shuffle(mask, value, width, standin::Lane() - distance);
}

template <typename T>
T __shfl_down_sync(std::uint64_t mask, T value, int distance, int width = warpSize) {
  return standin::Shuffle(mask, value, width, standin::Lane() + distance);
}

// NOLINTEND(bugprone-reserved-identifier)

#endif  // INFINI_OPS_TESTS_STANDINS_CUDA_DEVICE_CODE_H_
