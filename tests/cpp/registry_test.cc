#include "core/registry.h"

#include <gtest/gtest.h>

namespace infini::ops {
namespace {

TEST(SelectProvider, TakesTheFirstWithoutAnObjectionUnlessOneIsNamed) {
  constexpr Device::Type kDevice = Device::Type::kNvidia;
  const auto declines_large = [](const void* problem) -> Objection {
    return *static_cast<const int*>(problem) > 9 ? "it is large" : "";
  };
  const Provider first{"op", kDevice, 0, "first", nullptr, declines_large};
  const Provider elsewhere{"op", Device::Type::kCpu, 1, "elsewhere", nullptr, nullptr};
  const Provider last{"op", kDevice, 1, "last", nullptr, nullptr};
  const auto chosen = [&](const Config& config, int size) {
    return SelectProvider({&first, &elsewhere, &last}, kDevice, config, &size).name;
  };
  Config naming_last;
  naming_last.set_implementation_index(1);

  EXPECT_EQ(chosen({}, 1), "first");
  EXPECT_EQ(chosen({}, 10), "last");
  EXPECT_EQ(chosen(naming_last, 1), "last");
}

}  // namespace
}  // namespace infini::ops
