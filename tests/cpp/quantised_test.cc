// Every ISA's quantised kernels, for where Python can't go: sanitizers and emulators. There, the
// portable decoder is held to the `gguf` package; here, all others are held to the portable one.

#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>

#include "host_tensor.h"
#include "ops/gguf_formats.h"

namespace infini::ops {
namespace {

class Quantised : public testing::TestWithParam<std::string_view> {
 protected:
  ~Quantised() override { CapCpuIsa(CpuIsas().back()); }

  /// Five rows take both the kernels' loop for several rows and that for one.
  static void ExpectProducts(const std::function<PackedWeight(Activations)>& make) {
    CapCpuIsa("portable");
    const PackedWeight portable = make(Activations::kFloat);
    const std::size_t n = portable.shape()[0];
    const std::size_t k = portable.shape()[1];
    const Values weights = Unpacked(portable);
    CapCpuIsa(GetParam());
    ASSERT_EQ(Unpacked(make(Activations::kFloat)), weights);

    // Each 16 reach 127, so int8 holds them exactly. The first row is all at its largest.
    constexpr std::size_t kRows = 5;
    Values x = HostTensor::Random({kRows, k}, DataType::kFloat32, 1, 37).Values();
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = i % k % 16 == 0 || i < k ? 127 : x[i];
    for (const Activations activations : {Activations::kFloat, Activations::kInt8}) {
      const auto y = HostTensor::Empty({kRows, n}, DataType::kFloat32);
      Gemm::Call(HostTensor::Of({kRows, k}, x), make(activations), y);
      const Values sums = y.Values();
      for (std::size_t at = 0; at < sums.size(); ++at) {
        double sum = 0;
        double size = 0;
        for (std::size_t l = 0; l < k; ++l) {
          sum += x[at / n * k + l] * weights[at % n * k + l];
          size += std::abs(x[at / n * k + l] * weights[at % n * k + l]);
        }
        ASSERT_NEAR(sums[at], sum, 2e-6 * size) << "at " << at;
      }
    }
  }

  static Values Unpacked(const PackedWeight& pack) {
    const auto out = HostTensor::Empty({pack.shape()[0], pack.shape()[1]}, DataType::kFloat32);
    pack.Unpack(out);
    return out.Values();
  }

  /// The first row is all `mask`.
  static std::vector<std::uint8_t> RandomBytes(std::size_t rows, std::size_t width, unsigned mask) {
    std::minstd_rand generator(width);
    std::vector<std::uint8_t> bytes(rows * width);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = i < width ? mask : generator() & mask;
    return bytes;
  }

  static constexpr std::size_t kColumns = 19;
};

INSTANTIATE_TEST_SUITE_P(Isa, Quantised, testing::ValuesIn(CpuIsas()),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Quantised, GgufFormats) {
  for (const GgufFormat& format : kGgufFormats) {
    SCOPED_TRACE(format.name);
    const std::size_t width = std::size_t{2} * format.bytes;
    auto bytes = RandomBytes(kColumns, width, 0xff);
    // Wherever the scales are, keep them finite.
    const bool has_exponent = format.name == "mxfp4";
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      if (has_exponent && i % format.bytes == 0) bytes[i] = 120 + bytes[i] % 8;
      if (!has_exponent && i % 2 == 1) bytes[i] &= 0xbfU;
    }
    const Tensor data(bytes.data(), {kColumns, width}, DataType::kUInt8);
    ExpectProducts(
        [&](Activations mode) { return PackedWeight::FromGguf(data, format.name, mode); });
  }
}

TEST_P(Quantised, IntegerGroups) {
  for (int bits = 2; bits <= 8; ++bits) {
    for (const std::size_t size : {16, 64}) {
      SCOPED_TRACE(testing::Message() << bits << " bits in groups of " << size);
      auto bytes = RandomBytes(kColumns, 3 * size, (1U << bits) - 1);
      const Tensor codes(bytes.data(), {kColumns, 3 * size}, DataType::kUInt8);
      const auto scales = HostTensor::Random({kColumns, 3}, DataType::kFloat16, 2, 0.25);
      const auto zeros = HostTensor::Random({kColumns, 3}, DataType::kInt8, 3);
      const auto make = [&](Activations mode) {
        return PackedWeight::FromGroups(codes, scales, zeros, bits, std::nullopt, mode);
      };
      ExpectProducts(make);
      EXPECT_EQ(Unpacked(make(Activations::kFloat)).back(),
                (bytes.back() - zeros.Values().back()) * scales.Values().back());
    }
  }
}

TEST_P(Quantised, Float8) {
  auto bytes = RandomBytes(kColumns, 80, 0xfe);
  const Tensor codes(bytes.data(), {kColumns, 80}, DataType::kUInt8);
  const auto scales = HostTensor::Of({1}, {0.5});
  ExpectProducts([&](Activations) { return PackedWeight::FromFp8(codes, scales); });
  EXPECT_EQ(Unpacked(PackedWeight::FromFp8(codes, scales))[0], -224);
}

TEST_P(Quantised, QuantisersAndEmbedding) {
  CapCpuIsa(GetParam());
  const auto weight = HostTensor::Random({5, 256}, DataType::kBFloat16, 1);
  const Values values = weight.Values();
  std::int64_t token = 4;
  for (const char* format : {"q8_0", "q4_0", "q4_k", "q6_k"}) {
    const auto row = HostTensor::Empty({256}, DataType::kFloat32);
    Embedding::Call(Tensor(&token, {}, DataType::kInt64), PackedWeight(weight, true, format), row);
    const Values rounded = row.Values();
    for (std::size_t i = 0; i < 256; ++i) ASSERT_NEAR(rounded[i], values[1024 + i], 0.4) << format;
  }
}

}  // namespace
}  // namespace infini::ops
