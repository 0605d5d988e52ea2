#include <numeric>

#include "cuda/tests/fixture.h"

namespace standin {
namespace {

using KernelTest = DeviceTest;
using testing::Each;
using testing::ElementsAre;

constexpr auto kAllLanes = ~std::uint64_t{0};

struct alignas(16) FourFloats {
  float values[4];
};

__global__ void Fill(float* y, float value) { y[threadIdx.x] = value; }

__global__ void __launch_bounds__(512) FillUpTo512(float* y) { y[threadIdx.x] = 1; }

__global__ void CopyFour(const float* x, float* y) {
  *reinterpret_cast<FourFloats*>(y) = *reinterpret_cast<const FourFloats*>(x);
}

__global__ void Number(float* y) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned i = block * blockDim.x * blockDim.y * blockDim.z + thread;
  y[i] = i;
}

template <bool kSynchronises>
__global__ void Reverse(float* y) {
  __shared__ float numbers[256];
  numbers[threadIdx.x] = blockIdx.x * 256 + threadIdx.x;
  if (kSynchronises) __syncthreads();
  y[blockIdx.x * 256 + threadIdx.x] = numbers[255 - threadIdx.x];
}

__global__ void CountLanes(float* y, std::uint64_t mask, int width) {
  float count = 1;
  for (int bit = 1; bit < width; bit *= 2) count += __shfl_xor_sync(mask, count, bit, width);
  y[threadIdx.x] = count;
}

__global__ void WriteWarpSize(float* y) { y[threadIdx.x] = warpSize; }

__global__ void ShuffleInFours(float* y) {
  const float lane = threadIdx.x;
  y[threadIdx.x] = __shfl_sync(kAllLanes, lane, 1, 4) * 100 +
                   __shfl_up_sync(kAllLanes, lane, 1, 4) * 10 +
                   __shfl_down_sync(kAllLanes, lane, 2, 4);
}

__global__ void TakeTickets(float* y) {
  __shared__ unsigned next;
  if (threadIdx.x == 0) next = 0;
  __syncthreads();
  y[atomicAdd(&next, 1)] = 1;
}

__global__ void Diverge() {
  if (threadIdx.x == 0) __shfl_sync(kAllLanes, 0, 1, 32);
  __syncthreads();
}

TEST_F(KernelTest, RunsEveryThreadOfEveryBlock) {
  Values expected(24 * 30);
  std::iota(expected.begin(), expected.end(), 0);
  float* y = Floats(expected.size());
  Number<<<dim3(2, 3, 4), dim3(5, 2, 3)>>>(y);
  EXPECT_EQ(Download(y, expected.size()), expected);
}

TEST_F(KernelTest, SharedMemoryNeedsItsBarrier) {
  Values expected(512);
  for (int i = 0; i < 512; ++i) expected[i] = i ^ 255;
  float* y = Floats(512);
  Reverse<true><<<2, 256>>>(y);
  EXPECT_EQ(Download(y, 512), expected);
  Reverse<false><<<2, 256>>>(y);
  EXPECT_NE(Download(y, 512), expected);
}

TEST_F(KernelTest, AWarpHasTheVendorsSize) {
  int lanes = kPlatform == "nvidia" ? 32 : 64;
  if (kPlatform == "moore") lanes = SwitchIsOn("STANDIN_MOORE_MP_31") ? 32 : 128;
  float* y = Floats(256);
  WriteWarpSize<<<1, 256>>>(y);
  EXPECT_THAT(Download(y, 256), Each(lanes));
}

TEST_F(KernelTest, OnlyOnMetaXIsAShuffleWiderThan32) {
  float* y = Floats(256);
  CountLanes<<<1, 256>>>(y, kAllLanes, 32);
  EXPECT_THAT(Download(y, 256), Each(32));
  CountLanes<<<1, 256>>>(y, kAllLanes, 64);
  if (kPlatform != "metax") return ExpectViolation("wider than is known to work");
  EXPECT_THAT(Download(y, 256), Each(64));
}

TEST_F(KernelTest, AMaskOf32BitsCoversHalfOf64Lanes) {
  float* y = Floats(256);
  CountLanes<<<1, 256>>>(y, ~0U, 32);
  if (kPlatform != "nvidia" && kPlatform != "moore") return ExpectViolation("lacks this lane");
  EXPECT_THAT(Download(y, 256), Each(32));
}

TEST_F(KernelTest, AShuffleFromAnAbsentLaneIsNan) {
  float* y = Floats(16);
  Fill<<<1, 16>>>(y, 0);
  CountLanes<<<1, 16>>>(y, kAllLanes, 32);
  EXPECT_THAT(Download(y, 16), Each(testing::IsNan()));
}

TEST_F(KernelTest, ShufflesStayInTheirSegment) {
  float* y = Floats(8);
  ShuffleInFours<<<1, 8>>>(y);
  EXPECT_THAT(Download(y, 8), ElementsAre(102, 103, 112, 123, 546, 547, 556, 567));
}

TEST_F(KernelTest, AnAtomicSumReturnsTheOldValue) {
  float* y = Floats(200);
  TakeTickets<<<1, 200>>>(y);
  EXPECT_THAT(Download(y, 200), Each(1));
}

TEST_F(KernelTest, CatchesADeadlockAndRecovers) {
  Diverge<<<1, 64>>>();
  ExpectViolation("deadlock");
  float* y = Floats(64);
  Fill<<<1, 64>>>(y, 1);
  EXPECT_THAT(Download(y, 64), Each(1));
}

TEST_F(KernelTest, RefusesABadConfigurationAtTheLaunch) {
  Fill<<<1, 1025>>>(Floats(1025), 1);
  EXPECT_NE(RUNTIME(GetLastError)(), RUNTIME(Success));
  ExpectViolation("a block can't be 1025");
  Fill<<<0, 1>>>(Floats(1), 1);
  ExpectViolation("a grid can't be 0");
  Fill<<<dim3(1, 65536), 1>>>(Floats(1), 1);
  ExpectViolation("a grid can't be 1 x 65536");
}

TEST_F(KernelTest, HoldsAKernelToItsLaunchBounds) {
  float* y = Floats(513);
  FillUpTo512<<<1, 512>>>(y);
  EXPECT_THAT(Download(y, 512), Each(1));
  FillUpTo512<<<1, 513>>>(y);
  ExpectViolation("launch bound of 512");
  Fill<<<1, 257>>>(y, 1);
  if (kPlatform == "hygon" || kPlatform == "metax") ExpectViolation("launch bound of 256");
}

TEST_F(KernelTest, CatchesAccessesOutsideLiveDeviceMemory) {
  Fill<<<1, 4>>>(Floats(3), 1);
  ExpectViolation("a store is out of range: 4 bytes at offset 12 of 12");
  CopyFour<<<1, 1>>>(Floats(3), Floats(4));
  ExpectViolation("a load is out of range");
  float on_host = 0;
  Fill<<<1, 1>>>(&on_host, 1);
  ExpectViolation("not in device memory");
  Fill<<<1, 1>>>(Floats(1, /*device=*/1), 1);
  ExpectViolation("is on device 1");
  float* freed_early = Floats(1);
  Fill<<<1, 1>>>(freed_early, 1);
  Free(freed_early, Owner::kHarness);
  ExpectViolation("freed memory");
}

TEST_F(KernelTest, CatchesAMisalignedVectorAccess) {
  CopyFour<<<1, 1>>>(Floats(8) + 1, Floats(4));
  ExpectViolation("not aligned");
  CopyFour<<<1, 1>>>(Floats(4), Floats(8) + 2);
  ExpectViolation("not aligned");
}

TEST_F(KernelTest, RunsOnlyWithItsOwnStream) {
  float* y = Floats(1);
  auto* stream = NewStream();
  Fill<<<1, 1, 0, stream>>>(y, 1);
  EXPECT_THAT(Download(y, 1), Each(testing::IsNan()));
  Synchronize(stream);
  EXPECT_THAT(Download(y, 1), Each(1));
  Fill<<<1, 1, 0, NewStream(/*device=*/1)>>>(y, 1);
  ExpectViolation("the stream is on device 1");
}

TEST_F(KernelTest, ACapturedKernelRunsOnlyWhenReplayed) {
  float* y = Floats(1);
  auto* stream = NewStream();
  BeginCapture(stream);
  Fill<<<1, 1, 0, stream>>>(y, 1);
  const Graph graph = EndCapture(stream);
  Synchronize(stream);
  EXPECT_THAT(Download(y, 1), Each(testing::IsNan()));
  Replay(graph, nullptr);
  EXPECT_THAT(Download(y, 1), Each(1));
}

}  // namespace
}  // namespace standin
