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

TEST(SelectProvider, PrefersOneThatClaimsTheProblemAndTakesIt) {
  constexpr Device::Type kDevice = Device::Type::kCpu;
  const auto size_of = [](const void* problem) { return *static_cast<const int*>(problem); };
  const auto declines_huge = [&](const void* problem) -> Objection {
    return size_of(problem) > 99 ? "it is huge" : "";
  };
  const auto claims_large = [&](const void* problem) { return size_of(problem) > 9; };
  const Provider first{"op", kDevice, 0, "first", nullptr, nullptr};
  const Provider elsewhere{"op", Device::Type::kNvidia, 1, "other", nullptr, nullptr, claims_large};
  const Provider last{"op", kDevice, 1, "last", nullptr, declines_huge, claims_large};
  const auto chosen = [&](const Config& config, int size) {
    return SelectProvider({&first, &elsewhere, &last}, kDevice, config, &size).name;
  };
  Config naming_first;
  naming_first.set_implementation_index(0);

  EXPECT_EQ(chosen({}, 1), "first");
  EXPECT_EQ(chosen({}, 10), "last");
  EXPECT_EQ(chosen({}, 100), "first");
  EXPECT_EQ(chosen(naming_first, 10), "first");
}

}  // namespace
}  // namespace infini::ops
