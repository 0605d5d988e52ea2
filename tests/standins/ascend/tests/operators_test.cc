// The operators' rules, and the traps in their arithmetic.

#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_addmm.h>
#include <aclnnop/aclnn_baddbmm.h>
#include <aclnnop/aclnn_gelu_v2.h>
#include <aclnnop/aclnn_mm.h>

#include <cfloat>
#include <cstdint>
#include <cstdlib>

#include "ascend/tests/fixture.h"

namespace standin {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

class OperatorTest : public AclTest {
 protected:
  aclTensor* Blank(const Shape& shape, aclDataType dtype = ACL_FLOAT) {
    return Dense(Floats(64), shape, dtype);
  }

  aclTensor* Holding(double value, aclDataType dtype = ACL_FLOAT) {
    return Dense(Upload({value}, FloatTypeOf(dtype)), {1, 1}, dtype);
  }

  aclTensor* Result(aclDataType dtype = ACL_FLOAT) { return Dense(result_, {1, 1}, dtype); }

  double Run(const auto& second_phase, aclDataType dtype = ACL_FLOAT) {
    EXPECT_EQ(Launch(second_phase), 0);
    return Download(result_, 1, FloatTypeOf(dtype))[0];
  }

  // The scalars are in the order of the call.
  double Addmm(double self, double left, double right, float first, float second,
               std::int8_t math = 0, aclDataType dtype = ACL_FLOAT) {
    aclnnAddmmGetWorkspaceSize(Holding(self, dtype), Holding(left, dtype), Holding(right, dtype),
                               Scalar(first), Scalar(second), Result(dtype), math, &size_,
                               &executor_);
    return Run(aclnnAddmm, dtype);
  }

  aclnnStatus PlanMm(const aclTensor* left, const aclTensor* right, aclTensor* out) {
    return aclnnMmGetWorkspaceSize(left, right, out, 0, &size_, &executor_);
  }

  aclnnStatus PlanBaddbmm(const aclTensor* self, const aclTensor* left) {
    return aclnnBaddbmmGetWorkspaceSize(self, left, Blank({2, 2, 2}), Scalar(1), Scalar(1),
                                        Blank({2, 2, 2}), 0, &size_, &executor_);
  }

  aclnnStatus PlanAdd(aclTensor* tensor, const aclScalar* alpha) {
    return aclnnAddGetWorkspaceSize(tensor, tensor, alpha, tensor, &size_, &executor_);
  }

  float* result_ = Floats(1);
};

TEST_F(OperatorTest, BetaComesBeforeAlpha) {
  const float alpha = 2;
  const float beta = 3;
  EXPECT_EQ(Addmm(100, 5, 1, beta, alpha), 310);
  EXPECT_EQ(Addmm(100, 5, 1, alpha, beta), 215);
}

TEST_F(OperatorTest, ATinyScalarDropsItsTerm) {
  EXPECT_EQ(Addmm(1e9, 5, 1, FLT_EPSILON, 1), 5);
  EXPECT_EQ(Addmm(5, 1e9, 1, 1, FLT_EPSILON), 5);
}

TEST_F(OperatorTest, OnlyMathTypeZeroKeepsFloat32) {
  EXPECT_EQ(Addmm(0, 1 + 0x1p-20, 1, 1, 1, 0), 1 + 0x1p-20);
  EXPECT_EQ(Addmm(0, 1 + 0x1p-20, 1, 1, 1, 1), 1);
}

TEST_F(OperatorTest, AScaledProductOfHalvesIsRoundedFirst) {
  // 683 * 3 is 2049, which float16 lacks.
  EXPECT_EQ(Addmm(-2048, 683, 3, 1, 1, 0, ACL_FLOAT16), 1);
  EXPECT_EQ(Addmm(-1024, 683, 3, 2, 1, 0, ACL_FLOAT16), 0);
}

TEST_F(OperatorTest, ALaterChipRoundsAnyProductOfHalvesFirst) {
  setenv("STANDIN_ASCEND_SOC", "Ascend950PR_9599", 1);
  EXPECT_EQ(Addmm(-2048, 683, 3, 1, 1, 0, ACL_FLOAT16), 0);
  unsetenv("STANDIN_ASCEND_SOC");
}

TEST_F(OperatorTest, ProductsRefuseWhatIsNotDocumented) {
  aclTensor* matrix = Blank({2, 2});
  aclTensor* wide = Blank({2, 2}, ACL_DOUBLE);
  ExpectRefusal(PlanMm(Blank({1, 2, 2}), matrix, matrix), "has 3 dimensions");
  ExpectRefusal(PlanMm(matrix, Blank({3, 2}), matrix), "the inner sizes differ");
  ExpectRefusal(PlanMm(wide, wide, wide), "is not supported");
  ExpectRefusal(PlanMm(Blank({2, 2}, ACL_BF16), matrix, matrix), "the dtypes differ");
  ExpectRefusal(PlanMm(matrix, matrix, Strided(Floats(4), {2, 2}, {1, 2}, 4)), "not contiguous");
  ExpectRefusal(PlanBaddbmm(nullptr, Blank({2, 2, 2})), "self is null");
  ExpectRefusal(PlanBaddbmm(Blank({}), Blank({2, 2, 2})), "self has 0 dimensions");
  ExpectRefusal(PlanBaddbmm(Blank({3}), Blank({2, 2, 2})), "don't broadcast");
  ExpectRefusal(PlanBaddbmm(matrix, Blank({1, 2, 2})), "out has the wrong shape");
}

TEST_F(OperatorTest, AddRefusesWhatIsNotDocumented) {
  ExpectRefusal(PlanAdd(Blank(Shape(9, 1)), Scalar(1)), "self has 9 dimensions");
  ExpectRefusal(PlanAdd(Blank({2}), nullptr), "alpha is null");
  ExpectRefusal(PlanAdd(Blank({2}, ACL_INT32), Scalar(1)), "need an integer scalar");
  ExpectRefusal(PlanAdd(Strided(Floats(1), {2}, {0}, 1), Scalar(1)), "out overlaps itself");
}

TEST_F(OperatorTest, AddRoundsAScaledHalfFirst) {
  aclnnAddGetWorkspaceSize(Holding(-2048, ACL_FLOAT16), Holding(683, ACL_FLOAT16), Scalar(3),
                           Result(ACL_FLOAT16), &size_, &executor_);
  EXPECT_EQ(Run(aclnnAdd, ACL_FLOAT16), 0);
}

TEST_F(OperatorTest, GeluIsExactUnlessApproximate) {
  Values results;
  for (const int approximate : {0, 1}) {
    aclnnGeluV2GetWorkspaceSize(Holding(1), approximate, Result(), &size_, &executor_);
    results.push_back(Run(aclnnGeluV2));
  }
  EXPECT_THAT(results, ElementsAre(DoubleNear(0.841345, 1e-6), DoubleNear(0.841192, 1e-6)));
}

TEST_F(OperatorTest, RefusesMemoryOfTheHostOrOfAnotherDevice) {
  alignas(32) float on_host = 0;
  PlanAdd(Dense(&on_host, {1}), Scalar(1));
  ExpectRefusal(Launch(aclnnAdd), "self is not in device memory");
  PlanAdd(Dense(Floats(1, 1), {1}), Scalar(1));
  ExpectRefusal(Launch(aclnnAdd), "self is on device 1");
}

}  // namespace
}  // namespace standin
