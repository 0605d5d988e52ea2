#include <gtest/gtest.h>

#include "backends/onednn/rules.h"

namespace infini::ops::onednn {
namespace {

/// As `linear` has it, with b stored [N, K].
GemmProblem Projection(Tensor::Size m, Tensor::Size n, Tensor::Size k,
                       DataType dtype = DataType::kBFloat16) {
  const Tensor y(nullptr, {m, n}, dtype);
  return {Tensor(nullptr, {m, k}, dtype), Transposed(Tensor(nullptr, {n, k}, dtype)), y, y, 1, 0};
}

bool IsDefaultWithAmx(const GemmProblem& problem, cpu::Isa isa = cpu::Isa::kAvx512Vnni) {
  return IsDefaultFor(problem, isa, [] { return true; });
}

TEST(OneDnnDefault, NeedsAmxAndNoCap) {
  const GemmProblem prompt = Projection(512, 4096, 4096);
  EXPECT_TRUE(IsDefaultWithAmx(prompt));
  EXPECT_FALSE(IsDefaultFor(prompt, cpu::Isa::kAvx512Bf16, [] { return false; }));
  for (const cpu::Isa cap : {cpu::Isa::kAvx512, cpu::Isa::kAvx2, cpu::Isa::kPortable}) {
    EXPECT_FALSE(IsDefaultWithAmx(prompt, cap));
  }
}

TEST(OneDnnDefault, NeedsUnpackedBFloat16) {
  for (const DataType dtype : {DataType::kFloat16, DataType::kFloat32, DataType::kFloat64}) {
    EXPECT_FALSE(IsDefaultWithAmx(Projection(512, 4096, 4096, dtype)));
  }
  const detail::Pack pack{};
  GemmProblem packed = Projection(512, 4096, 4096);
  packed.opaque_b = &pack;
  EXPECT_FALSE(IsDefaultWithAmx(packed));
}

TEST(OneDnnDefault, NeedsALargeProduct) {
  EXPECT_TRUE(IsDefaultWithAmx(Projection(256, 256, 256)));
  EXPECT_FALSE(IsDefaultWithAmx(Projection(256, 256, 255)));
  for (const Tensor::Size side : {31, 32}) {
    EXPECT_EQ(IsDefaultWithAmx(Projection(side, 4096, 4096)), side == 32);
    EXPECT_EQ(IsDefaultWithAmx(Projection(4096, side, 4096)), side == 32);
    EXPECT_EQ(IsDefaultWithAmx(Projection(4096, 4096, side)), side == 32);
  }
}

TEST(OneDnnDefault, NeedsFactorsThatAreNotCopied) {
  for (const auto factor : {&GemmProblem::a, &GemmProblem::b}) {
    const auto with_strides = [&](Tensor::Stride row, Tensor::Stride column) {
      GemmProblem problem = Projection(512, 512, 512);
      problem.*factor = (problem.*factor).View({512, 512}, {row, column});
      return IsDefaultWithAmx(problem);
    };
    EXPECT_TRUE(with_strides(600, 1));
    EXPECT_TRUE(with_strides(1, 512));
    EXPECT_FALSE(with_strides(511, 1));
    EXPECT_FALSE(with_strides(-512, 1));
    EXPECT_FALSE(with_strides(1024, 2));
    EXPECT_FALSE(with_strides(kLongestPitch + 1, 1));
  }
}

TEST(OneDnnDefault, LeavesAmxAloneForOtherProducts) {
  bool asked = false;
  IsDefaultFor(Projection(1, 4096, 4096), cpu::Isa::kAvx512Vnni, [&] { return asked = true; });
  EXPECT_FALSE(asked);
}

}  // namespace
}  // namespace infini::ops::onednn
