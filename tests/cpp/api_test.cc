// The forms in which an operator can be called.

#include <cstdint>
#include <optional>
#include <type_traits>

#include "host_tensor.h"

namespace infini::ops {
namespace {

class Api : public testing::Test {
 protected:
  HostTensor a = HostTensor::Of({2, 2}, {1, 2, 3, 4});
  HostTensor b = HostTensor::Of({2, 2}, {0, 1, 1, 0});
  HostTensor c = HostTensor::Of({2}, {10, 20});
  HostTensor y = HostTensor::Of({2, 2}, {7, 7, 7, 7});
};

TEST_F(Api, CallTakesOrdinaryConversions) {
  Gemm::Call(a, b, y);
  EXPECT_EQ(y.Values(), (Values{2, 1, 4, 3}));
  Gemm::Call(a, b, c, 2.0F, 1, true, std::nullopt, y);
  EXPECT_EQ(y.Values(), (Values{16, 22, 18, 24}));
  Gemm::Call(Handle{}, Config{}, a, b, std::nullopt, std::optional<float>(3), {}, false, 0, y);
  EXPECT_EQ(y.Values(), (Values{6, 3, 12, 9}));
  Add::Call(a, c, 2, y);
  EXPECT_EQ(y.Values(), (Values{21, 42, 23, 44}));
  Gelu::Call(c, "tanh", c);
  EXPECT_EQ(c.Values(), (Values{10, 20}));
}

TEST_F(Api, CallAllocatesForAnOwningClass) {
  const auto product = Gemm::Call(HostTensor::Of({2, 1, 2}, {1, 2, 3, 4}), b);
  static_assert(std::is_same_v<decltype(product), const HostTensor>);
  EXPECT_EQ(product.shape(), (HostTensor::Shape{2, 1, 2}));
  EXPECT_EQ(product.Values(), (Values{2, 1, 4, 3}));
  EXPECT_EQ(Add::Call(c, a).Values(), (Values{11, 22, 13, 24}));
  EXPECT_EQ(Add::Call(c, a, -1.0).Values(), (Values{9, 18, 7, 16}));
  EXPECT_EQ(Gelu::Call(c, "none").Values(), (Values{10, 20}));
  ExpectError(Error::Kind::kValue, "gemm: b is [2]", [&] { Gemm::Call(a, c); });
}

TEST_F(Api, AMadeOperatorKeepsItsAttributesButNoTensor) {
  const std::unique_ptr<Operator<Gemm>> gemm = Gemm::Make(a, b, c, 2.0, 1.0, true, false, y);
  EXPECT_EQ(y.Values(), (Values{7, 7, 7, 7}));
  (*gemm)(a, b, y);
  EXPECT_EQ(y.Values(), (Values{6, 2, 8, 4}));
  (*gemm)(Handle{}, a, b, c, 1.0, std::nullopt, std::nullopt, std::nullopt, y);
  EXPECT_EQ(y.Values(), (Values{13, 21, 14, 22}));
  EXPECT_EQ(gemm->workspace_size_in_bytes(), 0);
}

TEST_F(Api, AMadeOperatorKeepsAScalarThatCouldHaveBeenATensor) {
  const auto fill = Fill::Make(y, 3.0, y);
  (*fill)(y, 5.0, y);
  EXPECT_EQ(y.Values(), (Values{5, 5, 5, 5}));
  (*fill)(y, std::nullopt, y);
  EXPECT_EQ(y.Values(), (Values{3, 3, 3, 3}));
}

TEST_F(Api, MakeChecksGeometryAndNeedsNoMemory) {
  const Tensor square(nullptr, {2, 2});
  (*Add::Make(square, square, square))(a, b, y);
  EXPECT_EQ(y.Values(), (Values{1, 3, 4, 4}));
  ExpectError(Error::Kind::kValue, "add: out is [2]", [&] { Add::Make(square, square, c); });
}

TEST_F(Api, AnIndexPicksExactlyThatProvider) {
  Config config;
  config.set_implementation_index(0);
  Add::Call(Handle{}, config, a, b, y);
  EXPECT_EQ(y.Values(), (Values{1, 3, 4, 4}));
  config.set_implementation_index(5);
  ExpectError(Error::Kind::kUnsupported,
              "add: no provider with index 5 takes this call on cpu; index 0 (native) takes it",
              [&] { Add::Call(Handle{}, config, a, b, y); });
  EXPECT_EQ(Add::active_implementation_indices(Device::Type::kCpu).front(), 0);
  EXPECT_TRUE(Add::active_implementation_indices(Device::Type::kMars).empty());
}

TEST_F(Api, BadTensorsAreRefusedBeforeAnythingIsWritten) {
  const auto refused = [&](const std::string& part, const Tensor& input, const Tensor& out) {
    ExpectError(Error::Kind::kValue, part, [&] { Gelu::Call(input, "none", out); });
  };
  const Tensor view = a;
  refused("gelu: out is read-only", a, Tensor(y.data(), {2, 2}));
  refused("input is [2, 2] but has no memory", Tensor(nullptr, {2, 2}), y);
  refused("aligned to its 4-byte elements", Tensor(view.data_as<char>() + 1, {2, 2}), y);
  refused("out is on cpu:0; expected mars:1", Tensor(nullptr, {2, 2}, {Device::Type::kMars, 1}), y);
  refused("overflows int64", view.View({1ULL << 32U, 1ULL << 32U}, {0, 0}), y);
  refused("overflows int64", view.View({2, 2}, {INT64_MIN, 1}), y);
  refused("overflows int64", view.View({-2, 2}, {0, 1}), y);
  EXPECT_EQ(y.Values(), (Values{7, 7, 7, 7}));

  const Tensor elsewhere(view.data_as<void>(), {2, 2}, Device::Type::kMars);
  ExpectError(Error::Kind::kUnsupported, "on mars; this build has none for that device",
              [&] { Gelu::Call(elsewhere, "none", elsewhere); });
}

TEST_F(Api, EmptyTensorsNeedNoMemory) {
  Gemm::Call(Tensor(nullptr, {2, 0}), Tensor(nullptr, {0, 2}), y);
  EXPECT_EQ(y.Values(), (Values{0, 0, 0, 0}));
  Gemm::Call(Tensor(nullptr, {0, 2}), b, Tensor(nullptr, {0, 2}));
  Add::Call(Tensor(nullptr, {0, 2}), c, Tensor(nullptr, {0, 2}));
}

TEST_F(Api, ADimensionOfSizeOneMayHaveAnyStride) {
  const auto wild = [](const Tensor& tensor) {
    return tensor.View({1, 1, 2}, {INT64_MIN, INT64_MAX, 1});
  };
  Gemm::Call(wild(a), b, wild(c), 1, 1, false, false, wild(y));
  Add::Call(wild(y), wild(a), wild(y));
  EXPECT_EQ(y.Values(), (Values{13, 23, 7, 7}));
}

}  // namespace
}  // namespace infini::ops
