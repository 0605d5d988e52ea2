// Every path of every ISA's kernels, for where Python can't go: sanitizers and emulators.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>

#include "host_tensor.h"

namespace infini::ops {
namespace {

class Kernels : public testing::TestWithParam<std::string_view> {
 protected:
  Kernels() { CapCpuIsa(GetParam()); }
  ~Kernels() override { CapCpuIsa(CpuIsas().back()); }
};

INSTANTIATE_TEST_SUITE_P(Isa, Kernels, testing::ValuesIn(FloatIsas()),
                         [](const auto& test) { return std::string(test.param); });

void ExpectExactGemm(DataType dtype, std::size_t m, std::size_t n, std::size_t k, bool trans_a,
                     bool trans_b) {
  using Shape = HostTensor::Shape;
  const auto a = HostTensor::Random(trans_a ? Shape{k, m} : Shape{m, k}, dtype, 1);
  const auto b = HostTensor::Random(trans_b ? Shape{n, k} : Shape{k, n}, dtype, 2);
  const auto c = HostTensor::Random({n}, dtype, 3);
  const auto y = HostTensor::Empty({m, n}, dtype);
  Gemm::Call(a, b, c, 2, -1, trans_a, trans_b, y);

  const Values left = a.Values();
  const Values right = b.Values();
  const Values bias = c.Values();
  Values expected(m * n);
  for (std::size_t i = 0; i < m; ++i) {
    const double* row = left.data() + (trans_a ? i : i * k);
    for (std::size_t j = 0; j < n; ++j) {
      const double* column = right.data() + (trans_b ? j * k : j);
      double sum = 0;
      for (std::size_t l = 0; l < k; ++l)
        sum += row[trans_a ? l * m : l] * column[trans_b ? l : l * n];
      expected[i * n + j] = 2 * sum - bias[j];
    }
  }
  SCOPED_TRACE(testing::Message() << kDataTypeToDesc.at(dtype) << ' ' << m << 'x' << n << 'x' << k
                                  << ' ' << trans_a << trans_b);
  ASSERT_EQ(y.Values(), HostTensor::Of({m, n}, expected, dtype).Values());
  if (trans_a) return;

  Gemm::Call(a, PackedWeight(b, trans_b), c, 2, -1, false, std::nullopt, "relu", y);
  for (double& value : expected) value = std::max(value, 0.0);
  ASSERT_EQ(y.Values(), HostTensor::Of({m, n}, expected, dtype).Values());
  if (!ReducedFloatTypes::Contains(dtype)) return;

  const PackedWeight packed(b, trans_b);
  const auto mixed = HostTensor::Empty({m, n}, DataType::kFloat32);
  Gemm::Call(HostTensor::Of({m, k}, left), packed, HostTensor::Of({n}, bias), 2, -1, false,
             std::nullopt, "relu", mixed);
  ASSERT_EQ(mixed.Values(), expected);
  const auto unpacked = HostTensor::Empty(b.shape(), DataType::kFloat32);
  packed.Unpack(unpacked);
  ASSERT_EQ(unpacked.Values(), right);
}

TEST_P(Kernels, GemmIsExactOnSmallIntegers) {
  constexpr std::size_t kSizes[][3] = {
      {1, 1, 1},     {2, 3, 4},     {6, 64, 16},   {7, 65, 17},   {35, 33, 513}, {23, 300, 31},
      {1, 257, 131}, {5, 263, 129}, {16, 67, 530}, {2, 19, 4099}, {70, 2, 67},   {3, 131, 1201},
  };
  for (const DataType dtype : kFloats) {
    for (const auto& [m, n, k] : kSizes) {
      for (const int flags : {0, 1, 2, 3})
        ExpectExactGemm(dtype, m, n, k, flags > 1, flags % 2 == 1);
    }
  }
  for (std::size_t m = 17; m < 23; ++m) {
    for (std::size_t n = 17; n < 82; n += 3)
      ExpectExactGemm(DataType::kFloat32, m, n, 5, false, false);
  }
}

double ReferenceGelu(double x, bool tanh_form) {
  if (!tanh_form) return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  return x / (1 + std::exp(-2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

double RelativeBound(DataType dtype, double x) {
  if (dtype == DataType::kFloat16) return 0x1p-11 + 5e-5;
  if (dtype == DataType::kBFloat16) return 0x1p-8 + 5e-5;
  if (dtype == DataType::kFloat32) return x >= -1 ? 1e-6 : 5e-5;
  return x >= -1 ? 1e-13 : 1e-11;
}

TEST_P(Kernels, GeluMeetsItsBounds) {
  Values sweep(20011);
  for (std::size_t i = 0; i < sweep.size(); ++i) sweep[i] = static_cast<double>(i) / 800 - 14;
  for (const DataType dtype : kFloats) {
    const auto input = HostTensor::Of({sweep.size()}, sweep, dtype);
    const Values x = input.Values();
    for (const bool tanh_form : {false, true}) {
      const Values result = Gelu::Call(input, tanh_form ? "tanh" : "none").Values();
      for (std::size_t i = 0; i < x.size(); ++i) {
        const double expected = ReferenceGelu(x[i], tanh_form);
        const double floor = dtype == DataType::kFloat16 ? 0x1p-24 : 1e-30;
        const double bound = RelativeBound(dtype, x[i]) * std::abs(expected);
        ASSERT_NEAR(result[i], expected, std::max(bound, floor)) << "at " << x[i];
      }
    }
  }
}

TEST_P(Kernels, GeluAtTheExtremes) {
  const Values extremes = {HUGE_VAL, -HUGE_VAL, std::nan("")};
  for (const DataType dtype : kFloats) {
    for (const char* form : {"none", "tanh"}) {
      const Values result = Gelu::Call(HostTensor::Of({3}, extremes, dtype), form).Values();
      EXPECT_EQ(result[0], INFINITY);
      EXPECT_EQ(result[1], 0);
      EXPECT_TRUE(std::isnan(result[2]));
    }
  }
}

TEST_P(Kernels, AddHandlesEveryTailAndStride) {
  for (const DataType dtype : {DataType::kInt8, kFloats[0], kFloats[1], kFloats[2], kFloats[3]}) {
    for (std::size_t width = 1; width < 300; width += width < 70 ? 1 : 47) {
      const auto first = HostTensor::Random({3, width}, dtype, 1);
      const auto second = HostTensor::Random({width, 3}, dtype, 2);
      const Values other = second.Values();
      Values expected = first.Values();
      for (std::size_t i = 0; i < expected.size(); ++i)
        expected[i] += 2 * other[i % width * 3 + i / width];
      Add::Call(first, Tensor(second).T(), 2, first);
      ASSERT_EQ(first.Values(), expected) << width;
    }
  }
}

}  // namespace
}  // namespace infini::ops
