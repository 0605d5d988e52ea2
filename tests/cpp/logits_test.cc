// The operators on logits and the routers on every ISA, against plain loops.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "host_tensor.h"

namespace infini::ops {
namespace {

class LogitKernels : public testing::TestWithParam<std::string_view> {
 protected:
  LogitKernels() { CapCpuIsa(GetParam()); }
  ~LogitKernels() override { CapCpuIsa(CpuIsas().back()); }

  /// Calls `check(logits, their values)` for one row of some odd widths.
  template <class Check>
  static void ForEachRow(const Check& check) {
    for (const DataType dtype : {DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32}) {
      for (const std::size_t width : {6, 66, 2502}) {
        SCOPED_TRACE(std::string(kDataTypeToDesc.at(dtype)) + " " + std::to_string(width));
        const auto logits = HostTensor::Random({1, width}, dtype, width, 0.5);
        check(logits, logits.Values());
      }
    }
  }

  static void ExpectRounded(const HostTensor& tensor, const Values& expected) {
    const double tolerance = ReducedFloatTypes::Contains(tensor.dtype()) ? 0x1p-8 : 1e-6;
    const Values actual = tensor.Values();
    ASSERT_EQ(actual.size(), expected.size());
    for (std::size_t i = 0; i < actual.size(); ++i) {
      ASSERT_NEAR(actual[i], expected[i], tolerance * std::abs(expected[i])) << i;
    }
  }

  template <class Function>
  static Values Mapped(Values values, const Function& function) {
    std::ranges::transform(values, values.begin(), function);
    return values;
  }

  static Values BestPositions(const Values& x, std::size_t k) {
    std::vector<std::size_t> order(x.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return x[a] > x[b]; });
    order.resize(k);
    return {order.begin(), order.end()};
  }

  static double SumOfExponentials(const Values& x) {
    return std::accumulate(x.begin(), x.end(), 0.0,
                           [](double sum, double value) { return sum + std::exp(value); });
  }
};

INSTANTIATE_TEST_SUITE_P(Isa, LogitKernels, testing::ValuesIn(FloatIsas()),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(LogitKernels, LogSoftmaxSoftcapAndScalars) {
  ForEachRow([](const HostTensor& logits, const Values& x) {
    const double log_sum = std::log(SumOfExponentials(x));
    ExpectRounded(LogSoftmax::Call(logits, -1, std::nullopt),
                  Mapped(x, [&](double value) { return value - log_sum; }));
    ExpectRounded(Softcap::Call(logits, 2.0),
                  Mapped(x, [](double value) { return 2 * std::tanh(value / 2); }));
    ExpectRounded(Mul::Call(Add::Call(logits, 2), 0.3),
                  Mapped(x, [](double value) { return (value + 2) * 0.3; }));
  });
}

TEST_P(LogitKernels, TopkAndRouters) {
  ForEachRow([](const HostTensor& logits, const Values& x) {
    const std::size_t k = std::min<std::size_t>(x.size(), 9);
    const Values best = BestPositions(x, k);
    const Values chosen = Mapped(best, [&](double at) { return x[static_cast<std::size_t>(at)]; });
    const auto values = HostTensor::Empty({1, k}, logits.dtype());
    const auto weights = HostTensor::Empty({1, k}, DataType::kFloat32);
    const auto indices = HostTensor::Empty({1, k}, DataType::kInt32);
    const auto expect_routes = [&](const auto& weight_of) {
      EXPECT_EQ(indices.Values(), best);
      ExpectRounded(weights, Mapped(chosen, weight_of));
    };

    Topk::Call(logits, static_cast<std::int64_t>(k), values, indices);
    EXPECT_EQ(indices.Values(), best);
    EXPECT_EQ(values.Values(), chosen);
    TopkSoftmax::Call(logits, std::nullopt, std::nullopt, true, weights, indices, std::nullopt);
    expect_routes([&](double value) { return std::exp(value) / SumOfExponentials(chosen); });
    TopkSigmoid::Call(logits, std::nullopt, std::nullopt, false, 2, weights, indices, std::nullopt);
    expect_routes([](double value) { return 2 / (1 + std::exp(-value)); });
    const auto no_bias = HostTensor::Of({x.size()}, Values(x.size()));
    GroupedTopk::Call(logits, no_bias, 3, 3, static_cast<std::int64_t>(k), false, 2, 0, weights,
                      indices);
    expect_routes([](double value) { return 2 * value; });
  });
}

TEST_P(LogitKernels, InPlace) {
  ForEachRow([](const HostTensor& logits, Values x) {
    const std::size_t last = x.size() - 1;
    const auto token = static_cast<double>(last);
    const auto ints = [](const HostTensor::Shape& shape, const Values& values) {
      return HostTensor::Of(shape, values, DataType::kInt32);
    };
    ApplyLogitBias::Call(logits, ints({1}, {0}), ints({1}, {token}), HostTensor::Of({1}, {4}));
    ApplyPenalties::Call(logits, std::nullopt, ints({1, 3}, {token, -1, token}), 0.25, 0.5, 2);
    x[last] = (x[last] + 4) / 2 - 1.25;
    EXPECT_EQ(logits.Values(), x);

    const std::size_t words = (x.size() + 31) / 32;
    ApplyTokenBitmaskInplace::Call(logits, ints({words}, Values(words, 0x55555555)));
    for (std::size_t i = 1; i < x.size(); i += 2) x[i] = -HUGE_VAL;
    EXPECT_EQ(logits.Values(), x);

    ApplyMinP::Call(logits, 0.5, 2);
    const double bound = std::ranges::max(x) + 2 * std::log(0.5);
    EXPECT_EQ(logits.Values(),
              Mapped(x, [&](double value) { return value < bound ? -HUGE_VAL : value; }));
  });
}

}  // namespace
}  // namespace infini::ops
