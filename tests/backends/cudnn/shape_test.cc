// Which calls cuDNN gets, and which of them share a plan.

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

#include "calls.h"

namespace infini::ops::cuda::cudnn {
namespace {

auto KeyFor(const AttentionProblem& problem) {
  EXPECT_EQ(ObjectToShape(problem), "");
  return KeyOf(0, ShapeOf(problem));
}

void ExpectDeclined(const AttentionProblem& problem, const char* cause) {
  EXPECT_NE(ObjectToShape(problem).find(cause), std::string::npos)
      << '"' << ObjectToShape(problem) << "\" lacks \"" << cause << '"';
}

TEST(CudnnChoice, TakesPromptsThroughEachOperator) {
  for (const Call& call : {Call{}, Call{.batch = 1024, .queries = 17}, Call{.key_heads = 1},
                           Call{.size = 192, .value_size = 128}, Call{.size = 8},
                           Call{.dtype = DataType::kFloat16}, Call{.left = 0, .right = -1}}) {
    for (const auto& problem : {call.Packed(), call.Cached(), call.HeadByHead()}) {
      EXPECT_EQ(ObjectToShape(problem), "");
    }
  }
}

TEST(CudnnChoice, DeclinesOtherSizes) {
  ExpectDeclined(Call{.queries = 16}.Packed(), "for prompts");
  ExpectDeclined(Call{.keys = 0}.Packed(), "some keys");
  ExpectDeclined(Call{.batch = 1025}.Packed(), "1,024 sequences");
  ExpectDeclined(Call{.keys = 4194305, .page_size = 16}.Packed(), "4,194,304 tokens");
  ExpectDeclined(Call{.page_size = 48}.Packed(), "power of two");
  ExpectDeclined(Call{.size = 264}.Packed(), "up to 256");
  ExpectDeclined(Call{.value_size = 64}.Packed(), "of one size");
  ExpectDeclined(Call{.size = 100}.Packed(), "runs of 8");
  ExpectDeclined(Call{.dtype = DataType::kFloat32}.Packed(), "float16");
  ExpectDeclined(Call{.page_size = 4096}.Packed(), "2^31");
  ExpectDeclined(Call{.batch = 512, .keys = 4096}.Cached(), "2^31");
}

TEST(CudnnChoice, DeclinesOtherOptions) {
  const auto with = [](void (*change)(AttentionProblem&)) {
    AttentionProblem problem = Call{}.Cached();
    change(problem);
    return problem;
  };
  ExpectDeclined(with([](auto& p) { p.k = Unplaced(p.k.shape(), DataType::kUInt8); }), "both");
  ExpectDeclined(with([](auto& p) { p.k = Unplaced(p.k.shape(), DataType::kFloat16); }), "both");
  ExpectDeclined(with([](auto& p) { p.mask = p.q; }), "mask");
  ExpectDeclined(with([](auto& p) { p.alibi_slopes = p.q; }), "ALiBi");
  ExpectDeclined(with([](auto& p) { p.softcap = 30; }), "soft cap");
  ExpectDeclined(with([](auto& p) { p.scale = 0; }), "positive scale");
  ExpectDeclined(with([](auto& p) { p.lse = p.q; }), "softmax_lse");
  ExpectDeclined(with([](auto& p) { p.appended = AppendedTokens{p.k, p.v, {}}; }), "new keys");
  ExpectDeclined(with([](auto& p) { p.layout.key_begins = p.layout.key_ends; }), "cache_leftpad");
  ExpectDeclined(with([](auto& p) { p.layout.key_rows = p.layout.key_ends; }), "cache_batch_idx");
}

TEST(CudnnChoice, DeclinesOtherLayoutsOfAnyOperand) {
  using Problem = AttentionProblem;
  for (const auto operand : {&Problem::q, &Problem::k, &Problem::v, &Problem::out}) {
    const auto with = [&](const Tensor::Strides& strides, Tensor::Stride offset = 0) {
      alignas(16) static char memory[32];
      Problem problem = Call{.batch = 2}.Packed();
      (problem.*operand).data() = memory;
      problem.*operand = (problem.*operand).View((problem.*operand).shape(), strides, offset);
      return problem;
    };
    EXPECT_EQ(ObjectToShape(with({0, 8192, 136, 1}, 8)), "");
    ExpectDeclined(with({0, 8192, 128, 1}, 4), "aligned");
    ExpectDeclined(with({0, 8196, 128, 1}), "aligned");
    ExpectDeclined(with({0, 8192, 132, 1}), "aligned");
    ExpectDeclined(with({0, 8192, 256, 2}), "contiguous");
    ExpectDeclined(with({0, -8192, 128, 1}), "positive");
    ExpectDeclined(with({0, 8192, 0, 1}), "positive");
    ExpectDeclined(with({0, 128, 1 << 17, 1}), "heads together");
  }
}

TEST(CudnnPlans, AnEngineNeedsFew) {
  std::set<decltype(KeyFor({}))> keys;
  for (Tensor::Size batch = 1; batch <= 128; batch += 3) {
    for (Tensor::Size queries = 17; queries <= 512; queries += 45) {
      for (Tensor::Size context = queries; context <= 16384; context += 1111) {
        keys.insert(KeyFor(Call{batch, queries, context, 32}.Packed()));
      }
    }
  }
  // Batches of 1 and 4 to 128; 128, 256 and 512 queries; 2,048 and 16,384 keys.
  EXPECT_EQ(keys.size(), 7 * 3 * 2);
}

TEST(CudnnPlans, RoundedSizesHoldTheCall) {
  for (const Call& call : {Call{3, 129, 2049}, Call{4, 128, 2048}, Call{1, 5000, 20}}) {
    for (const auto& problem : {call.Packed(), call.Cached()}) {
      const Shape shape = ShapeOf(problem);
      EXPECT_TRUE(shape.is_ragged);
      EXPECT_GE(shape.batch, call.batch);
      EXPECT_LT(shape.batch, 2 * call.batch);
      EXPECT_GE(shape.queries, call.queries);
      EXPECT_LT(shape.queries, 2 * call.queries);
      EXPECT_GE(shape.keys, call.keys);
    }
  }
  EXPECT_EQ(KeyFor(Call{3, 300, 700}.Cached()), KeyFor(Call{4, 400, 900}.Cached()));
}

TEST(CudnnPlans, HeadByHeadKeepsItsSizes) {
  const Shape shape = ShapeOf(Call{3, 300, 700}.HeadByHead());
  EXPECT_FALSE(shape.is_ragged);
  EXPECT_EQ((std::vector{shape.batch, shape.queries, shape.keys, shape.k.batch, shape.k.head}),
            (std::vector<std::int64_t>{3, 300, 700, 8L * 700 * 128, 700L * 128}));
}

TEST(CudnnPlans, AWindowThatHidesNothingIsNone) {
  EXPECT_EQ(KeyFor(Call{.left = 2048}.Packed()), KeyFor(Call{}.Packed()));
  EXPECT_EQ(ShapeOf(Call{.left = 2047}.Packed()).left, 2047);
  EXPECT_EQ(ShapeOf(Call{.keys = 2049, .left = 2048}.Packed()).left, 2048);
}

TEST(CudnnPlans, WhatChangesTheKernelChangesTheKey) {
  std::vector<AttentionProblem> problems;
  for (const Call& call :
       {Call{}, Call{.batch = 2}, Call{.queries = 513}, Call{.keys = 2049}, Call{.page_size = 16},
        Call{.page_size = 32}, Call{.heads = 16}, Call{.key_heads = 4}, Call{.size = 64},
        Call{.dtype = DataType::kFloat16}, Call{.left = 0}, Call{.left = 1}, Call{.right = -1}}) {
    problems.push_back(call.Packed());
  }
  problems.push_back(Call{}.Cached());
  problems.push_back(Call{}.HeadByHead());
  problems.emplace_back(Call{}.Packed()).scale = 1;
  problems.emplace_back(Call{}.Packed()).aligns_first_query = true;
  std::set keys{KeyOf(1, ShapeOf(problems[0]))};
  for (const AttentionProblem& problem : problems) keys.insert(KeyFor(problem));
  EXPECT_EQ(keys.size(), problems.size() + 1);
}

}  // namespace
}  // namespace infini::ops::cuda::cudnn
