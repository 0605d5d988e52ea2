#include "core/registry.h"

#include <gtest/gtest.h>

namespace infini::ops {
namespace {

TEST(SelectProvider, PrefersOneThatExcelsOnlyWhereItDoesAndNoneIsNamed) {
  constexpr Device::Type kDevice = Device::Type::kNvidia;
  const auto is_large = [](const void* problem) { return *static_cast<const int*>(problem) > 9; };
  const Provider first{"op", kDevice, 0, "first", nullptr, nullptr, nullptr};
  const Provider elsewhere{"op", Device::Type::kCpu, 1, "elsewhere", nullptr, nullptr, is_large};
  const Provider last{"op", kDevice, 1, "last", nullptr, nullptr, is_large};
  const auto chosen = [&](const Config& config, int size) {
    return SelectProvider({&first, &elsewhere, &last}, kDevice, config, &size).name;
  };
  Config naming_first;
  naming_first.set_implementation_index(0);

  EXPECT_EQ(chosen({}, 1), "first");
  EXPECT_EQ(chosen({}, 10), "last");
  EXPECT_EQ(chosen(naming_first, 10), "first");
}

}  // namespace
}  // namespace infini::ops
