// The products that read quantised weights where they lie, on every ISA, for where Python can't go:
// sanitizers and emulators. Their results are whole numbers, and exact.

#include <cstdint>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

#include "host_tensor.h"

namespace infini::ops {
namespace {

class RawProducts : public testing::TestWithParam<std::string_view> {
 protected:
  RawProducts() { CapCpuIsa(GetParam()); }
  ~RawProducts() override { CapCpuIsa(CpuIsas().back()); }

  /// The first line is all `first`, and the second all `second`.
  template <class Byte>
  static std::vector<Byte> Lines(std::size_t count, std::size_t length, Byte first, Byte second) {
    std::minstd_rand generator(count);
    std::vector<Byte> bytes(count * length);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = i < length ? first : i < 2 * length ? second : static_cast<Byte>(generator());
    }
    return bytes;
  }
};

INSTANTIATE_TEST_SUITE_P(Isa, RawProducts, testing::ValuesIn(CpuIsas()),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(RawProducts, Int8OfTheWholeRange) {
  constexpr std::size_t kM = 7;
  constexpr std::size_t kN = 9;
  constexpr std::size_t kK = 709;
  auto a = Lines<std::int8_t>(kM, kK, -128, 120);
  auto b = Lines<std::int8_t>(kN, kK, -128, 127);
  const auto one = HostTensor::Of({1}, {1});
  const auto out = HostTensor::Empty({kM, kN}, DataType::kFloat32);
  CutlassScaledMm::Call(Tensor(a.data(), {kM, kK}, DataType::kInt8),
                        Tensor(b.data(), {kN, kK}, DataType::kInt8).T(), one, one, std::nullopt,
                        DataType::kFloat32, out);
  const std::vector<double> sums = out.Values();
  for (std::size_t at = 0; at < sums.size(); ++at) {
    const std::int8_t* const row = a.data() + at / kN * kK;
    ASSERT_EQ(sums[at], std::inner_product(row, row + kK, b.data() + at % kN * kK, 0)) << at;
  }
}

TEST_P(RawProducts, NibblesOfExperts) {
  // The first expert has one route, and the second all the others.
  constexpr std::size_t kTokens = 12;
  constexpr std::size_t kN = 5;
  std::vector<std::int32_t> routes(2 * kTokens, kTokens);
  routes[0] = 0;
  std::iota(routes.begin() + kTokens, routes.end(), 1);
  std::int32_t experts[] = {0, 1};
  std::int32_t total = 2 * kTokens;
  for (const std::size_t k : {6, 64}) {
    auto codes = Lines<std::uint8_t>(2 * kN, k / 2, 0, 255);
    const auto x = HostTensor::Random({kTokens, k}, DataType::kFloat32, 1);
    const auto scales = HostTensor::Random({2, kN, 2}, DataType::kFloat32, 2);
    const auto out = HostTensor::Empty({kTokens, 1, kN}, DataType::kFloat32);
    MoeWna16Gemm::Call(x, Tensor(codes.data(), {2, kN, k / 2}, DataType::kUInt8), scales,
                       std::nullopt, std::nullopt,
                       Tensor(routes.data(), {routes.size()}, DataType::kInt32),
                       Tensor(experts, {2}, DataType::kInt32), Tensor(&total, {}, DataType::kInt32),
                       1, kTokens, 8, 8, 4, out);
    const std::vector<double> inputs = x.Values();
    const std::vector<double> factors = scales.Values();
    const std::vector<double> sums = out.Values();
    for (std::size_t at = 0; at < sums.size(); ++at) {
      const std::size_t column = (at < kN ? 0 : kN) + at % kN;
      double sum = 0;
      for (std::size_t i = 0; i < k; ++i) {
        const int code = codes[(column * k + i) / 2] >> i % 2 * 4 & 15;
        sum += inputs[at / kN * k + i] * (code - 8) * factors[column * 2 + 2 * i / k];
      }
      ASSERT_EQ(sums[at], sum) << "k " << k << " at " << at;
    }
  }
}

}  // namespace
}  // namespace infini::ops
