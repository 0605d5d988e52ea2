// The element-wise and data-moving kernels at odd sizes, on every ISA, against plain loops.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "host_tensor.h"

namespace infini::ops {
namespace {

constexpr std::size_t kWidths[] = {1, 7, 67, 8195};

class Elementwise : public testing::TestWithParam<std::string_view> {
 protected:
  Elementwise() { CapCpuIsa(GetParam()); }
  ~Elementwise() override { CapCpuIsa(CpuIsas().back()); }
};

INSTANTIATE_TEST_SUITE_P(Isa, Elementwise, testing::ValuesIn(FloatIsas()),
                         [](const auto& test) { return std::string(test.param); });

template <class Function>
void ExpectEach(const HostTensor& out, const Function& expected_at, double float_error = 2e-6) {
  const double tolerance = kDataTypeToSize.at(out.dtype()) == 2 ? 0x1p-8 : float_error;
  const Values actual = out.Values();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double expected = expected_at(i);
    ASSERT_NEAR(actual[i], expected, tolerance * std::abs(expected))
        << kDataTypeToDesc.at(out.dtype()) << ", element " << i << " of " << actual.size();
  }
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

template <class T, std::size_t kCount>
Tensor ViewOf(T (&values)[kCount], DataType dtype) {
  return {values, {kCount}, dtype};
}

TEST_P(Elementwise, ActivationsAndProducts) {
  for (const DataType dtype : kFloats) {
    for (const std::size_t width : kWidths) {
      const auto input = HostTensor::Random({2 * width}, dtype, 1, 0.75);
      const Values x = input.Values();
      ExpectEach(Relu::Call(input), [&](std::size_t i) { return std::max(x[i], 0.0); });
      ExpectEach(Sigmoid::Call(input), [&](std::size_t i) { return Logistic(x[i]); });
      ExpectEach(Silu::Call(input), [&](std::size_t i) { return x[i] * Logistic(x[i]); });
      ExpectEach(Mul::Call(input, input), [&](std::size_t i) { return x[i] * x[i]; });
      ExpectEach(Swiglu::Call(input, input),
                 [&](std::size_t i) { return x[i] * x[i] * Logistic(x[i]); });
      ExpectEach(SiluAndMul::Call(input),
                 [&](std::size_t i) { return x[i] * Logistic(x[i]) * x[width + i]; });
      const auto gated_gelu = [&](std::size_t i) {
        return x[i] * std::erfc(-x[i] / std::sqrt(2.0)) / 2 * x[width + i];
      };
      ExpectEach(GeluAndMul::Call(input, "none"), gated_gelu, 5e-5);  // GELU's bound below -1.
    }
  }
}

TEST_P(Elementwise, CastFillCatAndEmbedding) {
  const std::int32_t rows[] = {1, 0};
  for (const DataType dtype : kFloats) {
    for (const std::size_t width : kWidths) {
      const auto input = HostTensor::Random({2, width}, dtype, 1);
      const Values x = input.Values();
      for (const DataType target : {DataType::kBFloat16, DataType::kFloat32, DataType::kInt8}) {
        const auto out = HostTensor::Empty({2, width}, target);
        Cast::Call(input, out);
        ASSERT_EQ(out.Values(), x);
      }
      ASSERT_EQ(Fill::Call(input, 2.5).Values(), Values(2 * width, 2.5));

      const auto joined = HostTensor::Empty({2, 2 * width}, dtype);
      Cat::Call({input, input}, 1, joined);
      ExpectEach(joined, [&](std::size_t i) { return x[i / (2 * width) * width + i % width]; });

      const auto swapped = HostTensor::Empty({2, width}, dtype);
      Embedding::Call(ViewOf(rows, DataType::kInt32), input, swapped);
      ExpectEach(swapped, [&](std::size_t i) { return x[(i + width) % (2 * width)]; });
    }
  }
}

TEST_P(Elementwise, CastSaturates) {
  const float input[] = {0x1p63F, -1e30F, std::numeric_limits<float>::quiet_NaN()};
  std::int64_t out[3] = {};
  Cast::Call(ViewOf(input, DataType::kFloat32), ViewOf(out, DataType::kInt64));
  EXPECT_EQ(out[0], std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(out[1], std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(out[2], 0);
}

TEST_P(Elementwise, RotaryEmbeddingIsExactOnSmallIntegers) {
  constexpr std::size_t kPairs = 19;
  const std::int64_t positions[] = {1};
  for (const DataType dtype : kFloats) {
    for (const bool is_neox : {true, false}) {
      const auto query = HostTensor::Random({1, 2 * kPairs}, dtype, 1);
      const auto table = HostTensor::Random({2, 2 * kPairs}, dtype, 2);
      const Values angles = table.Values();
      Values expected = query.Values();
      for (std::size_t i = 0; i < kPairs; ++i) {
        double& x = expected[is_neox ? i : 2 * i];
        double& y = expected[is_neox ? kPairs + i : 2 * i + 1];
        const double cos = angles[2 * kPairs + i];
        const double sin = angles[3 * kPairs + i];
        std::tie(x, y) = std::pair(x * cos - y * sin, y * cos + x * sin);
      }
      RotaryEmbedding::Call(ViewOf(positions, DataType::kInt64), query, std::nullopt, table,
                            2 * kPairs, is_neox);
      ASSERT_EQ(query.Values(), expected);
    }
  }
}

TEST_P(Elementwise, AFloat8CacheGetsItsCodes) {
  constexpr std::size_t kHeadSize = 21;
  constexpr int kCodeOfHalved[] = {0, 0x30, 0x38, 0x3c};  // 0, 0.5, 1 and 1.5 in E4M3.
  const std::int64_t slots[] = {-1, 1};
  const auto source = HostTensor::Random({2, 1, kHeadSize}, DataType::kBFloat16, 1);
  const auto scale = HostTensor::Of({1}, {2});
  std::vector<std::uint8_t> keys(2 * kHeadSize);
  std::vector<std::uint8_t> values = keys;
  std::vector<std::uint8_t> expected = keys;
  ReshapeAndCache::Call(source, source, Tensor(keys.data(), {2, 1, 7, 1, 3}, DataType::kUInt8),
                        Tensor(values.data(), {2, 1, 21, 1}, DataType::kUInt8),
                        ViewOf(slots, DataType::kInt64), scale, scale, "fp8");
  const Values x = source.Values();
  for (std::size_t i = kHeadSize; i < x.size(); ++i) {
    expected[i] = kCodeOfHalved[static_cast<int>(std::abs(x[i]))] | (x[i] < 0 ? 0x80 : 0);
  }
  EXPECT_EQ(keys, expected);
  EXPECT_EQ(values, expected);
}

}  // namespace
}  // namespace infini::ops
