// The norms, softmax, argmax and sampling on every ISA, against plain loops.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>

#include "host_tensor.h"

namespace infini::ops {
namespace {

constexpr std::size_t kRows = 3;

class RowKernels : public testing::TestWithParam<std::string_view> {
 protected:
  RowKernels() { CapCpuIsa(GetParam()); }
  ~RowKernels() override { CapCpuIsa(CpuIsas().back()); }

  /// Calls `check(input, width)` for each float dtype and some odd widths.
  template <class Check>
  static void ForEachInput(const Check& check) {
    for (const DataType dtype :
         {DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32, DataType::kFloat64}) {
      for (const std::size_t width : {1, 19, 67, 581}) {
        SCOPED_TRACE(std::string(kDataTypeToDesc.at(dtype)) + " " + std::to_string(width));
        check(HostTensor::Random({kRows, width}, dtype, width, 0.5), width);
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Isa, RowKernels, testing::ValuesIn(FloatIsas()),
                         [](const auto& test) { return std::string(test.param); });

void ExpectClose(const HostTensor& tensor, const Values& expected) {
  const double tolerance = ReducedFloatTypes::Contains(tensor.dtype()) ? 0x1p-8 : 8e-6;
  const Values actual = tensor.Values();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_NEAR(actual[i], expected[i], tolerance * std::abs(expected[i]) + 1e-7) << i;
  }
}

Values Normalised(Values x, const Values& weight, double eps, bool centered) {
  const std::size_t width = weight.size();
  const auto size = static_cast<double>(width);
  for (double* row = x.data(); row < x.data() + x.size(); row += width) {
    const double mean = centered ? std::accumulate(row, row + width, 0.0) / size : 0;
    for (std::size_t i = 0; i < width; ++i) row[i] -= mean;
    const double root = std::sqrt(std::inner_product(row, row + width, row, 0.0) / size + eps);
    for (std::size_t i = 0; i < width; ++i) row[i] *= weight[i] / root;
  }
  return x;
}

TEST_P(RowKernels, Norms) {
  ForEachInput([](const HostTensor& x, std::size_t width) {
    const auto weight = HostTensor::Random({width}, x.dtype(), 2);
    ExpectClose(RmsNorm::Call(x, weight), Normalised(x.Values(), weight.Values(), 1e-6, false));
    ExpectClose(LayerNorm::Call(x, weight, std::nullopt),
                Normalised(x.Values(), weight.Values(), 1e-5, true));

    const auto residual = HostTensor::Of(x.shape(), x.Values(), x.dtype());
    Values sum = x.Values();
    for (double& value : sum) value *= 2;
    FusedAddRmsNorm::Call(x, residual, std::nullopt, 0.5);
    EXPECT_EQ(residual.Values(), sum);
    ExpectClose(x, Normalised(sum, Values(width, 1), 0.5, false));
  });
}

TEST_P(RowKernels, Softmax) {
  ForEachInput([](const HostTensor& x, std::size_t width) {
    Values expected = x.Values();
    for (double& value : expected) value = std::exp(value);
    for (double* row = expected.data(); row < expected.data() + expected.size(); row += width) {
      const double sum = std::accumulate(row, row + width, 0.0);
      for (std::size_t i = 0; i < width; ++i) row[i] /= sum;
    }
    ExpectClose(Softmax::Call(x, -1, std::nullopt), expected);
    const auto strided = HostTensor::Empty(x.shape(), x.dtype());
    const auto reversed = [width](const Tensor& tensor) {
      const auto last = static_cast<Tensor::Stride>(width - 1);
      return tensor.View(tensor.shape(), {last + 1, Tensor::Stride{-1}}, last);
    };
    Softmax::Call(reversed(x), 1, std::nullopt, reversed(strided));
    ExpectClose(strided, expected);
  });
}

TEST_P(RowKernels, ArgmaxAndSampling) {
  ForEachInput([](const HostTensor& x, std::size_t width) {
    std::int64_t largest[kRows];
    std::int64_t of_two[kRows];
    std::int64_t nucleus[kRows];
    const auto view = [](std::int64_t* data) { return Tensor(data, {kRows}, DataType::kInt64); };
    Argmax::Call(x, 1, false, view(largest));
    TopKTopPSamplingFromLogits::Call(x, 2, std::nullopt, 5, 0, 1.0, view(of_two));
    TopKTopPSamplingFromLogits::Call(x, std::nullopt, 1e-4, 5, 0, 1.0, view(nucleus));

    const Values logits = x.Values();
    for (std::size_t row = 0; row < kRows; ++row) {
      std::vector<std::int64_t> ranked(width);
      std::iota(ranked.begin(), ranked.end(), 0);
      std::ranges::stable_sort(ranked, {}, [&](auto i) { return -logits[row * width + i]; });
      EXPECT_EQ(largest[row], ranked[0]);
      EXPECT_EQ(nucleus[row], ranked[0]);
      EXPECT_TRUE(of_two[row] == ranked[0] || of_two[row] == ranked.at(1));
    }
  });
}

}  // namespace
}  // namespace infini::ops
