// Both ways of laying out rows, in every ISA, on memory without slack.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "host_tensor.h"

namespace infini::ops {
namespace {

class Attention : public testing::TestWithParam<std::string_view> {
 protected:
  Attention() { CapCpuIsa(GetParam()); }
  ~Attention() override { CapCpuIsa(CpuIsas().back()); }
};

INSTANTIATE_TEST_SUITE_P(Isa, Attention, testing::ValuesIn(FloatIsas()),
                         [](const auto& test) { return std::string(test.param); });

constexpr std::size_t kHeads = 6;
constexpr std::size_t kKeyHeads = 2;
constexpr double kScale = 0.25;

struct Sizes {
  std::size_t queries;
  std::size_t keys;
  std::size_t head;
};

constexpr Sizes kSizes[] = {{1, 1, 1}, {1, 523, 16}, {3, 67, 80}, {7, 70, 21}, {66, 71, 5}};

/// On [tokens, heads, size]. `adjust(score, query, key)` gives the final score.
template <class Adjust>
void ExpectAttention(const HostTensor& out, const Values& q, const Values& k, const Values& v,
                     const Sizes& sizes, const Adjust& adjust) {
  const Values actual = out.Values();
  const double rounding = out.dtype() == DataType::kFloat32 ? 0 : 1.0 / 256;
  for (std::size_t row = 0; row < sizes.queries * kHeads; ++row) {
    Values sums(sizes.head);
    double total = 0;
    for (std::size_t key = 0; key < sizes.keys; ++key) {
      const std::size_t at = (key * kKeyHeads + row % kHeads / (kHeads / kKeyHeads)) * sizes.head;
      double dot = 0;
      for (std::size_t i = 0; i < sizes.head; ++i) dot += q[row * sizes.head + i] * k[at + i];
      const double weight = std::exp(adjust(kScale * dot, row / kHeads, key));
      total += weight;
      for (std::size_t i = 0; i < sizes.head; ++i) sums[i] += weight * v[at + i];
    }
    for (std::size_t i = 0; i < sizes.head; ++i) {
      const double expected = sums[i] / total;
      ASSERT_NEAR(actual[row * sizes.head + i], expected, 1e-5 + rounding * std::abs(expected))
          << sizes.queries << " queries, row " << row;
    }
  }
}

TEST_P(Attention, AppendsToPagesAndAttendsCausally) {
  for (const DataType dtype : {DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32}) {
    for (const Sizes& sizes : kSizes) {
      const auto [queries, keys, head] = sizes;
      const auto q = HostTensor::Random({1, queries, kHeads, head}, dtype, 1, 0.5);
      const auto k = HostTensor::Random({keys, 1, kKeyHeads, head}, dtype, 2, 0.5);
      const auto v = HostTensor::Random({keys, 1, kKeyHeads, head}, dtype, 3);
      const auto added = HostTensor::Random({1, 1, kKeyHeads, head}, dtype, 4, 0.5);
      const auto out = HostTensor::Empty(q.shape(), dtype);
      std::vector<std::int32_t> pages(keys);
      for (std::int32_t page = 0; std::int32_t& entry : pages) entry = page++;
      const Tensor table(pages.data(), {std::size_t{1}, keys}, DataType::kInt32);
      const auto none = std::nullopt;
      FlashAttnWithKvcache::Call(q, k, v, added, added, none, none,
                                 static_cast<std::int64_t>(keys - 1), none, none, table, none,
                                 kScale, true, {-1, -1}, 2, true, 0, false, out, none);

      EXPECT_EQ(v.Values().back(), added.Values().back());
      ExpectAttention(out, q.Values(), k.Values(), v.Values(), sizes,
                      [&](double score, std::size_t query, std::size_t key) {
                        const bool seen = key + sizes.queries <= query + sizes.keys;
                        return seen ? 2 * std::tanh(score / 2) : -HUGE_VAL;
                      });
    }
  }
}

TEST_P(Attention, AddsAMask) {
  const auto by_head = [](const Tensor& tensor) {
    return tensor.View({tensor.size(1), tensor.size(0), tensor.size(2)},
                       {tensor.stride(1), tensor.stride(0), tensor.stride(2)});
  };
  constexpr DataType kDtype = DataType::kFloat32;
  for (const Sizes& sizes : kSizes) {
    const auto q = HostTensor::Random({sizes.queries, kHeads, sizes.head}, kDtype, 1, 0.5);
    const auto k = HostTensor::Random({sizes.keys, kKeyHeads, sizes.head}, kDtype, 2, 0.5);
    const auto mask = HostTensor::Random({sizes.queries, sizes.keys}, kDtype, 3);
    const auto out = HostTensor::Empty(q.shape(), kDtype);
    ScaledDotProductAttention::Call(by_head(q), by_head(k), by_head(k), mask, 0, false, kScale,
                                    true, by_head(out));
    const Values bias = mask.Values();
    ExpectAttention(out, q.Values(), k.Values(), k.Values(), sizes,
                    [&](double score, std::size_t query, std::size_t key) {
                      return score + bias[query * sizes.keys + key];
                    });
  }
}

TEST_P(Attention, AllocatesItsResult) {
  const auto query = HostTensor::Random({2, 3, 4}, DataType::kFloat32, 1);
  const auto key = HostTensor::Random({1, 4}, DataType::kFloat32, 2);
  const auto out = ScaledDotProductAttention::Call(query, key, HostTensor::Of({1, 1}, {7}));
  EXPECT_EQ(out.shape(), (HostTensor::Shape{2, 3, 1}));
  EXPECT_EQ(out.Values(), Values(6, 7));
}

}  // namespace
}  // namespace infini::ops
