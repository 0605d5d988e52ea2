// Runs a kernel's grid on the host: block after block, and in a block, thread after thread until
// one has to wait for others.

#ifndef INFINI_OPS_TESTS_STANDINS_CUDA_EXECUTOR_EXECUTOR_H_
#define INFINI_OPS_TESTS_STANDINS_CUDA_EXECUTOR_EXECUTOR_H_

#include <cstdint>
#include <functional>
#include <string>

namespace standin {

inline constexpr int kMostThreads = 1024;

struct Index {
  unsigned x, y, z;
};

struct Warp {
  int size;
  // A shuffle's mask has a bit for each lane, or repeats along a longer warp.
  int mask_bits;
  int widest_shuffle = 32;
};

struct Kernel {
  Index grid;
  Index block;
  Warp warp;
  int threads_without_launch_bounds;
  std::function<void()> thread;
};

// Throws the `Violation` that ends the kernel early, if one does.
void Execute(const Kernel& kernel);

// The rest is for the running thread of a kernel.

extern Index threadIdx, blockIdx, blockDim, gridDim;
extern int warpSize;

int Lane();

// The stand-in compiler makes this a kernel's first statement, in place of `__launch_bounds__`.
void DeclareLaunchBounds(int most_threads, int least_blocks = 0);

void SyncBlock();

// Returns the `bits` that lane `source` passes; NaN if that lane is not running. The warp is cut
// into segments of `width` lanes, and a source outside the caller's segment is the caller.
std::uint64_t ExchangeInWarp(std::uint64_t mask, std::uint64_t bits, int width, int source);

// Ends the kernel with a violation. It does not return.
void Trap(const std::string& reason);

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_CUDA_EXECUTOR_EXECUTOR_H_
