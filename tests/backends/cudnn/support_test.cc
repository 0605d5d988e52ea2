// The real cuDNN is asked whether it has a kernel for our graphs, on GPUs that are only described.

#include <gtest/gtest.h>

#include <string>

#include "backends/cuda/cudnn/graph.h"
#include "calls.h"
#include "core/errors.h"

namespace infini::ops::cuda::cudnn {
namespace {

struct Gpu {
  const char* name;
  int architecture;
  int multiprocessors;
  int shared_kibibytes;
};

class CudnnSupport : public testing::TestWithParam<Gpu> {
 protected:
  void SetUp() override { ASSERT_EQ(ObjectToLibrary(), ""); }

  static std::string ObjectionTo(const Shape& shape) {
    const Gpu& gpu = GetParam();
    const std::string properties =
        Concatenate(R"({"deviceName": ")", gpu.name, R"(", "deviceVer": )", gpu.architecture * 10,
                    R"(, "multiProcessorCount": )", gpu.multiprocessors,
                    R"(, "maxSharedMemoryPerBlockOptin": )", gpu.shared_kibibytes * 1024,
                    R"(, "maxSharedMemoryPerBlock": 49152, "reservedSharedMemoryPerBlock": 1024,
        "warpSize": 32, "maxRegistersPerSM": 65536, "regsPerBlock": 65536, "maxCtasPerSM": 32,
        "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "maxBlockSize": [1024, 1024, 64],
        "maxGridSize": [2147483647, 65535, 65535], "supportCoopLaunch": 1, "isTccDriver": 0,
        "smClockRateKHz": 1500000, "memClockRateKHz": 2000000, "memoryBusWidth": 5120,
        "l2CacheSize": 41943040, "totalGlobalMem": 85899345920, "pciDeviceId": 0,
        "cudaDeviceId": 0, "driverVer": 13000})");
    return ObjectionOn(gpu.architecture, properties, shape);
  }

  static void ExpectSupported(const AttentionProblem& problem) {
    ASSERT_EQ(ObjectToShape(problem), "");
    const Shape shape = ShapeOf(problem);
    EXPECT_EQ(ObjectionTo(shape), "") << Join(KeyOf(0, shape));
  }
};

INSTANTIATE_TEST_SUITE_P(Gpus, CudnnSupport,
                         testing::Values(Gpu{"A100", 80, 108, 163}, Gpu{"H100", 90, 132, 227},
                                         Gpu{"B200", 100, 148, 227}),
                         [](const auto& test) { return test.param.name; });

TEST_P(CudnnSupport, EachLayoutWithEachWindow) {
  for (const auto& [left, right] :
       {std::pair{-1, 0}, {-1, -1}, {100, 0}, {0, 0}, {70, 20}, {5, -1}}) {
    Call call{.batch = 3, .queries = 300, .keys = 700, .left = left, .right = right};
    ExpectSupported(call.Packed());
    ExpectSupported(call.Cached());
    ExpectSupported(call.HeadByHead());
    call.page_size = 32;
    ExpectSupported(call.Packed());
  }
}

TEST_P(CudnnSupport, HeadsOfEachSize) {
  for (const Tensor::Size page_size : {0, 16}) {
    for (const Tensor::Size size : {8, 64, 80, 256}) {
      ExpectSupported(Call{.page_size = page_size, .size = size}.Packed());
    }
    ExpectSupported(Call{.page_size = page_size, .size = 192, .value_size = 128}.Packed());
    ExpectSupported(
        Call{.page_size = page_size, .key_heads = 1, .dtype = DataType::kFloat16}.Packed());
  }
}

TEST_P(CudnnSupport, PagesOfEachSize) {
  for (const Tensor::Size page_size : {1, 8, 256}) {
    ExpectSupported(Call{.page_size = page_size}.Packed());
  }
}

TEST_P(CudnnSupport, LargeBatchesAndLongContexts) {
  ExpectSupported(Call{128, 8192, 131072, 32}.Packed());
  ExpectSupported(Call{128, 8192, 20000}.Packed());
  ExpectSupported(Call{1, 5000, 20}.HeadByHead());
}

TEST_P(CudnnSupport, ItRefusesWhatWeDecline) {
  EXPECT_NE(ObjectionTo(ShapeOf(Call{.page_size = 12}.Packed())).find("power of 2"),
            std::string::npos);
  EXPECT_NE(ObjectionTo(ShapeOf(Call{.size = 100}.HeadByHead())), "");
}

}  // namespace
}  // namespace infini::ops::cuda::cudnn
