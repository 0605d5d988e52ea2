// Our kernels around cuDNN's, each by itself, on the stand-in's device.

#include "backends/cuda/cudnn/guards.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <vector>

#include "calls.h"
#include "infini/ops.h"

extern "C" {
void* standin_allocate(std::size_t bytes, int device);
void standin_upload(void* to, const void* from, std::size_t bytes);
void standin_download(void* to, const void* from, std::size_t bytes);
void standin_synchronize(void* stream, int device);
void standin_take_violations(void (*visit)(const char* violation));
}

namespace infini::ops::cuda::cudnn {
namespace {

using Indices = std::vector<std::int32_t>;

template <class T>
std::vector<T> Download(const void* from, std::size_t count) {
  standin_synchronize(nullptr, 0);
  std::vector<T> values(count);
  standin_download(values.data(), from, count * sizeof(T));
  return values;
}

template <class T>
Tensor Upload(const std::vector<T>& values, const Tensor::Shape& shape, DataType dtype) {
  void* const memory = standin_allocate(values.size() * sizeof(T), 0);
  standin_upload(memory, values.data(), values.size() * sizeof(T));
  return {memory, shape, dtype, Device(Device::Type::kNvidia, 0)};
}

Tensor Upload(const Indices& values) { return Upload(values, {values.size()}, DataType::kInt32); }

/// Queries and keys are 0, so a row's result is the mean of the values that it sees. Those of slot
/// i are all i.
class CudnnGuards : public testing::Test {
 protected:
  static constexpr Tensor::Size kTokens = 100;
  static constexpr Tensor::Size kSlots = 128;
  static constexpr Tensor::Size kPageSize = 16;
  static constexpr Tensor::Size kHeads = 2;
  static constexpr Tensor::Size kSize = 136;  // More columns than one task has.
  static constexpr int kToken = kHeads * kSize;
  static constexpr float kUntouched = -7;

  ~CudnnGuards() override {
    standin_take_violations([](const char* violation) { ADD_FAILURE() << violation; });
    EXPECT_EQ(Faults(), "");
  }

  template <class ValueOfToken>
  static Tensor Halves(const Tensor::Shape& shape, std::size_t width, ValueOfToken value) {
    std::vector<Float16> values(Unplaced(shape).numel());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = Float16::FromFloat(static_cast<float>(value(i / width)));
    }
    return Upload(values, shape, DataType::kFloat16);
  }

  /// Causal. With a table, each sequence has a row of it.
  void Prepare(const Indices& query_starts, const Indices& key_starts, const Indices& table = {},
               std::int64_t left = -1) {
    const Tensor::Size batch = query_starts.size() - 1;
    const Tensor::Shape cache = table.empty()
                                    ? Tensor::Shape{kSlots, 1, kSize}
                                    : Tensor::Shape{kSlots / kPageSize, kPageSize, 1, kSize};
    Arguments<FlashAttnVarlenFunc> args;
    args.q = Halves({kTokens, kHeads, kSize}, kToken, [](auto) { return 0; });
    args.out = Halves(args.q.shape(), kToken, [](auto) { return kUntouched; });
    args.k = Halves(cache, kSize, [](auto) { return 0; });
    args.v = Halves(cache, kSize, [](auto slot) { return slot; });
    args.cu_seqlens_q = Upload(query_starts);
    args.cu_seqlens_k = Upload(key_starts);
    if (!table.empty()) {
      args.block_table = Upload(table, {batch, table.size() / batch}, DataType::kInt32);
    }
    args.max_seqlen_q = args.max_seqlen_k = 80;
    args.window_size = {left, 0};
    Prepare(Check(args));
  }

  void Prepare(const AttentionProblem& problem) {
    problem_ = problem;
    ASSERT_EQ(ObjectToShape(problem_), "");
    shape_ = ShapeOf(problem_);
    tables_ = MakeTables(problem_, shape_, workspace_);
  }

  Indices Entries(const std::int32_t* table, std::size_t more = 0) const {
    return Download<std::int32_t>(table, shape_.batch + more);
  }

  void SetResult(std::size_t token, std::size_t column, float value) const {
    const Float16 half = Float16::FromFloat(value);
    standin_upload(problem_.out.data_as<Float16>() + token * kToken + column, &half, sizeof(half));
  }

  /// That column of each token, after the repair.
  std::vector<float> Repaired(std::size_t column = 0) {
    Repair(problem_, tables_, workspace_);
    const auto out = Download<Float16>(problem_.out.data(), kTokens * kToken);
    std::vector<float> results(kTokens);
    for (std::size_t i = 0; i < kTokens; ++i) results[i] = out[i * kToken + column].ToFloat();
    return results;
  }

  static std::string Faults() {
    standin_synchronize(nullptr, 0);
    try {
      CheckDeviceErrors();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  accelerator::Workspace workspace_{Device(Device::Type::kNvidia, 0), Handle()};
  AttentionProblem problem_;
  Shape shape_{};
  Tables tables_{};
};

TEST_F(CudnnGuards, GoodSequencesAreGivenAndLeftAlone) {
  Prepare({2, 22, 22, 90}, {1, 31, 40, 120});
  EXPECT_EQ(Entries(tables_.query_counts), (Indices{20, 0, 68, 0}));
  EXPECT_EQ(Entries(tables_.key_counts), (Indices{30, 0, 80, 0}));
  const Indices queries{2 * kToken, 22 * kToken, 22 * kToken, 90 * kToken, 90 * kToken};
  const Indices keys{kSize, 31 * kSize, 40 * kSize, 120 * kSize, 120 * kSize};
  EXPECT_EQ(Entries(tables_.q_offsets, 1), queries);
  EXPECT_EQ(Entries(tables_.out_offsets, 1), queries);
  EXPECT_EQ(Entries(tables_.k_offsets, 1), keys);
  EXPECT_EQ(Entries(tables_.v_offsets, 1), keys);
  EXPECT_EQ(Repaired(), std::vector(kTokens, kUntouched));
}

TEST_F(CudnnGuards, DenseSequencesStartAtTheirRows) {
  Arguments<FlashAttnWithKvcache> args;
  args.q = Halves({3, 20, kHeads, kSize}, 1, [](auto) { return 0; });
  args.out = Halves({3, 30, kHeads, kSize}, 1, [](auto) { return 0; });
  args.out = args.out.View(args.q.shape(), args.out.strides());
  args.k_cache = args.v_cache = Halves({4, 50, 1, kSize}, 1, [](auto) { return 0; });
  args.cache_seqlens.tensor = Upload({50, 0, 7});
  Prepare(Check(args));
  EXPECT_EQ(Entries(tables_.key_counts), (Indices{50, 0, 7, 0}));
  EXPECT_EQ(Entries(tables_.is_doubtful), (Indices{0, 1, 0, 0}));
  EXPECT_EQ(Entries(tables_.out_offsets, 1),
            (Indices{0, 30 * kToken, 60 * kToken, 80 * kToken, 80 * kToken}));
  EXPECT_EQ(Entries(tables_.k_offsets, 1),
            (Indices{0, 50 * kSize, 100 * kSize, 107 * kSize, 107 * kSize}));
}

TEST_F(CudnnGuards, AQueryWithNoKeyGetsZeros) {
  Prepare({0, 20, 25, 28}, {0, 20, 22, 22});
  EXPECT_EQ(Entries(tables_.query_counts), (Indices{20, 0, 0, 0}));
  const std::vector<float> out = Repaired();
  EXPECT_EQ(std::vector(out.begin() + 19, out.begin() + 29),
            (std::vector<float>{kUntouched, 0, 0, 0, 20, 20.5, 0, 0, 0, kUntouched}));
}

TEST_F(CudnnGuards, OnlyTheTileWithNanIsComputedAgain) {
  for (const std::size_t column : {0UL, 135UL, kToken - 1UL}) {
    Prepare({0, 80, 90}, {0, 80, 90});
    SetResult(40, column, NAN);
    SetResult(85, column, INFINITY);
    SetResult(95, column, NAN);
    const std::vector<float> out = Repaired(column);
    for (std::size_t token = 0; token < 80; ++token) {
      EXPECT_EQ(out[token], token / 32 == 1 ? token / 2.0F : kUntouched) << token;
    }
    EXPECT_EQ(out[85], INFINITY);
    EXPECT_TRUE(std::isnan(out[95]));
    EXPECT_EQ(Entries(tables_.is_doubtful), (Indices{1, 0}));
  }
}

TEST_F(CudnnGuards, PagesThatNoQuerySeesAreNotPassedOn) {
  Prepare({0, 17}, {0, 60}, {-1, 99, 5, 3, -1}, /*left=*/11);
  Indices expected(shape_.pages_per_sequence(), 3);
  expected[0] = expected[1] = expected[2] = 5;
  EXPECT_EQ(Download<std::int32_t>(tables_.pages, expected.size()), expected);
  EXPECT_EQ(Entries(tables_.key_counts), Indices{60});
  EXPECT_EQ(tables_.k_offsets, nullptr);
}

TEST_F(CudnnGuards, ABadPageIsWithheldAndFlagged) {
  for (const std::int32_t bad : {-1, 8}) {
    Prepare({0, 17, 18}, {0, 17, 49}, {2, 1, bad, 4});
    EXPECT_EQ(Entries(tables_.key_counts), (Indices{17, 0}));
    for (const auto page : Download<std::int32_t>(tables_.pages, 2 * shape_.pages_per_sequence())) {
      EXPECT_TRUE(page >= 0 && page < 8) << page;
    }
    EXPECT_EQ(Repaired()[17], 71.5);
    EXPECT_NE(Faults().find("a page out of range"), std::string::npos);
  }
}

TEST_F(CudnnGuards, ABadPrefixSumWithholdsAllAndIsFlagged) {
  const Indices good{0, 20, 30, 40};
  for (const Indices& bad : {Indices{0, 20, 10, 40}, {0, 20, -1, 40}, {0, 20, 30, 1 << 30}}) {
    for (const bool of_queries : {true, false}) {
      Prepare(of_queries ? bad : good, of_queries ? good : bad);
      EXPECT_EQ(Entries(tables_.query_counts), Indices(4));
      EXPECT_EQ(Entries(tables_.q_offsets, 1), Indices(5));
      EXPECT_EQ(Entries(tables_.k_offsets, 1), Indices(5));
      EXPECT_EQ(Repaired()[9], 4.5);
      EXPECT_NE(Faults().find("prefix sum"), std::string::npos);
    }
  }
}

}  // namespace
}  // namespace infini::ops::cuda::cudnn
