// How work is shared among threads.

#include "backends/cpu/threads.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <filesystem>
#include <fstream>
#include <new>
#include <thread>

#include "backends/cpu/ops/gemm/partition.h"
#include "backends/cpu/process.h"
#include "core/layout.h"
#include "host_tensor.h"

namespace infini::ops {
namespace {

class Threads : public testing::Test {
 protected:
  ~Threads() override { SetNumThreads(0); }

  Values Compute() const { return Gelu::Call(Gemm::Call(a, b), "none").Values(); }

  HostTensor a = HostTensor::Random({70, 600}, DataType::kFloat32, 1, 0.1);
  HostTensor b = HostTensor::Random({600, 200}, DataType::kFloat32, 2, 0.1);
};

TEST_F(Threads, TheirNumberDoesNotChangeTheBits) {
  SetNumThreads(1);
  const Values alone = Compute();
  SetNumThreads(5);
  EXPECT_EQ(NumThreads(), 5);
  EXPECT_EQ(Compute(), alone);
}

TEST_F(Threads, TheCallersRoundingModeIsNeitherUsedNorChanged) {
  const Values usual = Compute();
  std::fesetround(FE_UPWARD);
  const Values result = Compute();
  const volatile float tiny = 1e-30F;
  const volatile float still_upward = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  EXPECT_GT(still_upward, 1);
  EXPECT_EQ(result, usual);
}

TEST_F(Threads, AFailureOnOneReachesTheCaller) {
  SetNumThreads(2);
  const auto fail_second = [](std::int64_t begin, std::int64_t /*end*/) {
    if (begin == 1) throw std::bad_alloc();
  };
  EXPECT_THROW(cpu::ParallelFor(2, 2, fail_second), std::bad_alloc);
}

TEST_F(Threads, OthersTakeTheTasksOfOneThatIsHeldUp) {
  SetNumThreads(3);
  constexpr int kTasks = 50;
  std::atomic<int> runs[kTasks] = {};
  std::atomic<int> done = 0;
  const cpu::Scratch scratch(sizeof(std::int64_t), 3);
  cpu::ParallelTasks(kTasks, scratch, [&](std::int64_t task, void* memory) {
    auto* const own = static_cast<volatile std::int64_t*>(memory);
    *own = task;
    while (task == 0 && done < kTasks - 1) std::this_thread::yield();
    EXPECT_EQ(*own, task);
    ++runs[task];
    ++done;
  });
  for (const auto& count : runs) EXPECT_EQ(count, 1);
}

TEST(Scratch, SurvivesInnerRequestsAndClearing) {
  const cpu::Scratch outer(100);
  std::fill_n(outer.Of<char>(), 100, 'o');
  for (const std::int64_t bytes : {100, 1 << 20}) {
    const cpu::Scratch inner(bytes, 2);
    Gemm::clear_cache();
    for (const int worker : {0, 1}) std::fill_n(inner.Of<char>(worker), bytes, 'i');
  }
  EXPECT_THROW(cpu::Scratch(-1), std::bad_alloc);
  EXPECT_EQ(std::count(outer.Of<char>(), outer.Of<char>() + 100, 'o'), 100);
}

TEST(Partition, KeepsManyThreadsBusy) {
  constexpr std::int64_t kCases[][3] = {{1, 4096, 4096}, {1, 1000, 1000}, {1, 64, 14336},
                                        {1, 20000, 64},  {3, 512, 2048},  {512, 64, 64}};
  for (const int threads : {2, 3, 8, 24, 64}) {
    for (const auto& [batches, m, n] : kCases) {
      const auto size = cpu::PartitionOutput(batches, {m, n}, {6, 64}, {2052, 2048}, threads);
      const std::int64_t blocks =
          batches * DivideRoundingUp(m, size.rows) * DivideRoundingUp(n, size.columns);
      const std::int64_t busiest = DivideRoundingUp(blocks, threads) * size.rows * size.columns;
      EXPECT_LE(busiest * threads, batches * m * n * 5 / 4) << m << 'x' << n << " on " << threads;
      EXPECT_LE(size.rows, 2052);
      EXPECT_LE(size.columns, 2048);
    }
  }
}

TEST(Cgroups, TheTightestQuotaBinds) {
  const auto root =
      std::filesystem::path(testing::TempDir()) / ("cgroup" + std::to_string(getpid()));
  const auto write = [&](const char* file, const char* text) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  };
  const auto quota = [&](const char* membership) {
    write("membership", membership);
    return cpu::CgroupCpuQuota(root, root / "membership");
  };
  write("pod/cpu.max", "250000 100000\n");
  write("pod/job/cpu.max", "max 100000\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quota("0::/pod/job\n"), 3);
  EXPECT_EQ(quota("0::/\n"), std::nullopt);
  EXPECT_EQ(quota("5:memory:/box\n4:cpu,cpuacct:/box\n"), 1);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace infini::ops
