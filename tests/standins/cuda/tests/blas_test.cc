#include "cuda/tests/blas_fixture.h"

namespace standin {
namespace {

using testing::Each;
using testing::IsNan;

TEST_F(BlasTest, MultipliesColumnMajorMatrices) { EXPECT_EQ(Result(), product); }

TEST_F(BlasTest, ReadsItsScalarsAtTheCall) {
  float scale = 2;
  alpha = beta = &scale;
  c = Upload({1, 1, 1, 1});
  Multiply();
  scale = 0;
  EXPECT_EQ(Download(c, 4), (Values{46, 58, 100, 130}));
}

TEST_F(BlasTest, CatchesASwappedTranspose) {
  trans_a = BLAS_ENUM(OP_T);
  ExpectRefusal("the leading dimension of A is 2, but it has 3 stored rows");
  lda = 3;  // Now it is a valid call, for another product.
  EXPECT_EQ(Result(), (Values{14, 32, 32, 77}));
}

TEST_F(BlasTest, CatchesAWrongLeadingDimension) {
  ldc = 1;
  ExpectRefusal("the leading dimension of the result is 1");
  ldc = 3;
  ExpectRefusal("the result is out of range");
}

TEST_F(BlasTest, CatchesAComputeTypeThatTheVendorDoesNotTake) {
  for (const Arithmetic arithmetic : {Arithmetic::kFloat16, Arithmetic::kFloat64}) {
    compute_type = ComputeTypeFor(arithmetic);
    ExpectRefusal("compute type");
  }
}

TEST_F(BlasTest, OnlyMooreLacksTwoOfTheHalfProducts) {
  const Status expected =
      kPlatform == "moore" ? BLAS_ENUM(STATUS_INVALID_VALUE) : BLAS_ENUM(STATUS_SUCCESS);
  UseDotProduct({1}, {1}, FloatType::kFloat16);
  EXPECT_EQ(Multiply(), expected);
  UseDotProduct({1}, {1}, FloatType::kBFloat16);
  result_type = DATA_ENUM(R_32F);
  EXPECT_EQ(Multiply(), expected);
  EXPECT_EQ(TakeViolations().size(), kPlatform == "moore" ? 2 : 0);
}

TEST_F(BlasTest, HalfArithmeticHasHalfScalarsAndSums) {
  if (kPlatform != "nvidia" && kPlatform != "moore") GTEST_SKIP() << "no such compute type";
  compute_type = ComputeTypeFor(Arithmetic::kFloat16);
  UseDotProduct(Values(4096, 1), Values(4096, 1), FloatType::kFloat16);
  EXPECT_THAT(Result(FloatType::kFloat16), Each(0));  // The first half of 1.0f is 0.
  const _Float16 half_one = 1;
  alpha = &half_one;
  EXPECT_THAT(Result(FloatType::kFloat16), Each(2048));
}

TEST_F(BlasTest, RoundsToTf32OnlyWhenAsked) {
  if (kPlatform == "iluvatar" || kPlatform == "hygon") GTEST_SKIP() << "no such compute type";
  a = Upload({1 + 0x1p-12, 2, 3, 4, 5, 6});
  EXPECT_NE(Result(), product);
  compute_type = ComputeTypeFor(Arithmetic::kTf32);
  EXPECT_EQ(Result(), product);
}

TEST_F(BlasTest, OnMetaXThePlainComputeTypeIsTf32) {
  const auto plain = VendorRules().is_tf32_for_float32;
  ASSERT_EQ(plain.has_value(), kPlatform == "metax");
  if (!plain) return;
  a = Upload({1 + 0x1p-12, 2, 3, 4, 5, 6});
  compute_type = *plain;
  EXPECT_EQ(Result(), product);
}

TEST_F(BlasTest, UndocumentedEdgeCasesGoBadly) {
  if (kPlatform == "nvidia") GTEST_SKIP() << "they are documented";
  c = Floats(8);
  EXPECT_THAT(Result(), Each(IsNan()));
  batches = 2;
  stride_c = 4;
  ExpectRefusal("a batch stride of 0");
  k = 0;
  ExpectRefusal("k = 0");
}

TEST_F(BlasTest, CatchesHostWrongDeviceAndFreedPointers) {
  float on_host[6] = {};
  a = on_host;
  ExpectRefusal("A is not in device memory");
  a = Floats(6, /*device=*/1);
  ExpectRefusal("A is on device 1");
  a = Floats(6);
  EXPECT_EQ(Multiply(), BLAS_ENUM(STATUS_SUCCESS));
  Free(a, Owner::kHarness);
  ExpectViolation("A is in freed memory");
}

TEST_F(BlasTest, CatchesOverlapButTakesInterleavedBatches) {
  a = b = Upload(Values(12, 1));
  c = Upload(Values(8, 0));
  batches = 2;
  stride_a = stride_b = 6;
  stride_c = 2;
  ExpectRefusal("the batches of the result overlap");
  ldc = 4;
  EXPECT_THAT(Result(), Each(3));
  c = a;
  ExpectRefusal("the result overlaps an input");
}

TEST_F(BlasTest, RunsOnlyWithTheHandlesStream) {
  auto* stream = NewStream();
  BLAS(SetStream)(handle, stream);
  EXPECT_THAT(Result(), Each(0));
  Synchronize(stream);
  EXPECT_EQ(Download(c, 4), product);
}

TEST_F(BlasTest, CatchesAHandleOrStreamOfAnotherDevice) {
  BLAS(SetStream)(handle, NewStream(/*device=*/1));
  ExpectViolation("the stream is on device 1");
  RUNTIME(SetDevice)(1);
  ExpectRefusal("the handle is for device 0");
}

}  // namespace
}  // namespace standin
