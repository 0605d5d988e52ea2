// Each rule for CNNL, broken once.

#include <cnnl.h>

#include <memory>
#include <thread>
#include <vector>

#include "cambricon/tensors.h"
#include "common/fixture.h"

namespace standin {
namespace {

class CnnlTest : public StandInTest {
 protected:
  void SetUp() override { cnnlSetQueue(handle_, nullptr); }

  void TearDown() override {
    owners_.clear();
    StandInTest::TearDown();
  }

  template <typename Object>
  Object New(cnnlStatus_t (*create)(Object*), cnnlStatus_t (*destroy)(Object)) {
    Object object = nullptr;
    create(&object);
    owners_.emplace_back(object, destroy);
    return object;
  }

  cnnlTensorDescriptor_t Unset() {
    return New(cnnlCreateTensorDescriptor, cnnlDestroyTensorDescriptor);
  }

  cnnlTensorDescriptor_t Describe(const Sizes& shape, Sizes strides = {},
                                  cnnlDataType_t dtype = CNNL_DTYPE_FLOAT) {
    if (strides.empty()) strides = DenseStrides(shape);
    cnnlTensorDescriptor_t tensor = Unset();
    cnnlSetTensorDescriptorEx_v2(tensor, CNNL_LAYOUT_ARRAY, dtype, static_cast<int>(shape.size()),
                                 shape.data(), strides.data());
    return tensor;
  }

  std::vector<std::shared_ptr<void>> owners_;
  cnnlHandle_t handle_ = New(cnnlCreate, cnnlDestroy);
  void* workspace_ = Floats(1000);
};

TEST_F(CnnlTest, ATensorIsNotEmptyRepeatedOrAboveRank8) {
  Describe({2, 0});
  ExpectViolation("a tensor is empty");
  Describe({2}, {0});
  ExpectViolation("a stride is not positive");
  Describe(Sizes(9, 1));
  ExpectViolation("can't have 9 dimensions");
}

TEST_F(CnnlTest, AHandleServesOneDevice) {
  SetDevice(1);
  EXPECT_EQ(cnnlSetQueue(handle_, nullptr), CNNL_STATUS_BAD_PARAM);
  ExpectViolation("the handle is of device 0");
}

TEST_F(CnnlTest, ADescriptorIsLiveUntilItIsDestroyed) {
  Unset();
  EXPECT_THAT(LiveObjects(), testing::Contains(testing::Pair("tensor descriptor", 1)));
}

TEST_F(CnnlTest, GeluIsTanhUnlessSwitchedOff) {
  auto* gelu = New(cnnlCreateActivationDescriptor, cnnlDestroyActivationDescriptor);
  const auto set = [&](auto attribute, auto value) {
    cnnlSetActivationDescAttr(gelu, attribute, &value, sizeof(value));
  };
  const auto of_minus_3 = [&] {
    void* x = Upload({-3});
    cnnlActivationForward(handle_, gelu, nullptr, Describe({1}), x, nullptr, Describe({1}), x);
    return Download(x, 1)[0];
  };
  set(CNNL_ACTIVATION_MODE, CNNL_ACTIVATION_GELU);
  EXPECT_NEAR(of_minus_3(), -0.00364, 1e-5);
  set(CNNL_ACTIVATION_APPROXIMATE, false);
  EXPECT_NEAR(of_minus_3(), -0.00405, 1e-5);
  set(CNNL_ACTIVATION_APPROXIMATE, 0);
  ExpectViolation("the attribute has 1 bytes, not 4");
}

class OpTensorTest : public CnnlTest {
 protected:
  // 2 * [1, 2] + 3 * [10].
  Values Add() {
    cnnlSetOpTensorDescriptor(op_, CNNL_OP_TENSOR_ADD, CNNL_DTYPE_FLOAT, CNNL_NOT_PROPAGATE_NAN);
    const float scales[] = {2, 3, 0};
    cnnlOpTensor(handle_, op_, &scales[0], a_desc_, a_, &scales[1], Describe({1}), Upload({10}),
                 workspace_, workspace_bytes_, &scales[2], c_desc_, c_);
    return Download(c_, 2);
  }

  cnnlOpTensorDescriptor_t op_ = New(cnnlCreateOpTensorDescriptor, cnnlDestroyOpTensorDescriptor);
  cnnlTensorDescriptor_t a_desc_ = Describe({2});
  cnnlTensorDescriptor_t c_desc_ = Describe({2});
  float* a_ = static_cast<float*>(Upload({1, 2, 3}));
  float* c_ = Floats(2);
  std::size_t workspace_bytes_ = 1025;
};

TEST_F(OpTensorTest, ScalesAndBroadcasts) { EXPECT_EQ(Add(), (Values{32, 34})); }

TEST_F(OpTensorTest, NeedsItsWorkspace) {
  --workspace_bytes_;
  Add();
  ExpectViolation("the workspace has 1024 bytes, but needs 1025");
}

TEST_F(OpTensorTest, TakesNoStrides) {
  a_desc_ = Describe({2}, {2});
  Add();
  ExpectViolation("a tensor is not contiguous");
}

TEST_F(OpTensorTest, DoesNotWidenItsResult) {
  a_desc_ = Describe({1});
  Add();
  ExpectViolation("c is not the shape that a and b broadcast to");
}

TEST_F(OpTensorTest, WorksInPlaceButNotOnAShiftedInput) {
  c_ = a_;
  EXPECT_EQ(Add(), (Values{32, 34}));
  ++c_;
  Add();
  ExpectViolation("c overlaps a");
}

// [[1], [2]] @ [[3]], unless a test changes it.
class MatMulTest : public CnnlTest {
 protected:
  void Set(cnnlMatMulDescAttribute_t attribute, std::int32_t value) {
    cnnlSetMatMulDescAttr(matmul_, attribute, &value, sizeof(value));
  }

  void Choose() {
    auto* result = New(cnnlCreateMatMulHeuristicResult, cnnlDestroyMatMulHeuristicResult);
    int found = 0;
    cnnlGetBatchMatMulExAlgoHeuristic(handle_, matmul_, a_desc_, b_desc_, c_desc_, nullptr, 1,
                                      &result, &found);
    if (found == 1) cnnlGetBatchMatMulExHeuristicResult(result, algorithm_, &workspace_bytes_);
  }

  void Multiply(float alpha = 1, float beta = 0) {
    cnnlBatchMatMulEx(handle_, matmul_, algorithm_, &alpha, a_desc_, a_, b_desc_, b_, &beta,
                      c_desc_, c_, workspace_, workspace_bytes_);
  }

  Values Product(float alpha = 1, float beta = 0) {
    Choose();
    Multiply(alpha, beta);
    return Download(c_, 2);
  }

  cnnlMatMulDescriptor_t matmul_ = New(cnnlCreateMatMulDescriptor, cnnlDestroyMatMulDescriptor);
  cnnlMatMulAlgo_t algorithm_ = New(cnnlCreateMatMulAlgo, cnnlDestroyMatMulAlgo);
  cnnlTensorDescriptor_t a_desc_ = Describe({1, 2, 1});
  cnnlTensorDescriptor_t b_desc_ = Describe({1, 1, 1});
  cnnlTensorDescriptor_t c_desc_ = Describe({1, 2, 1});
  void* a_ = Upload({1, 2, 4});
  void* b_ = Upload({3});
  void* c_ = Upload({100, 200});
  std::size_t workspace_bytes_ = 0;
};

TEST_F(MatMulTest, AlphaComesBeforeBeta) {
  Set(CNNL_MATMUL_USE_BETA, 1);
  EXPECT_EQ(Product(2, 0.5), (Values{56, 112}));
}

TEST_F(MatMulTest, SwappedScalarsAreCaught) {
  Set(CNNL_MATMUL_USE_STRIDE, 1);
  EXPECT_EQ(Product(2, 0), (Values{6, 12}));
  Product(0, 2);
  ExpectViolation("with strides, beta must be 0");
}

TEST_F(MatMulTest, StridesAreIgnoredUnlessSwitchedOn) {
  a_desc_ = Describe({1, 2, 1}, {4, 2, 1});
  EXPECT_EQ(Product(), (Values{3, 6}));
  Set(CNNL_MATMUL_USE_STRIDE, 1);
  EXPECT_EQ(Product(), (Values{3, 12}));
}

TEST_F(MatMulTest, Tf32IsOnUnlessSwitchedOff) {
  b_ = Upload({1 + 0x1p-20});
  EXPECT_EQ(Product()[0], 1);
  Set(CNNL_MATMUL_ALLOW_TF32, 0);
  EXPECT_EQ(Product()[0], 1 + 0x1p-20);
}

TEST_F(MatMulTest, HalvesAreSummedAsHalvesUnlessFloatIsAskedFor) {
  a_desc_ = Describe({1, 2, 1}, {}, CNNL_DTYPE_HALF);
  b_desc_ = Describe({1, 1, 1}, {}, CNNL_DTYPE_HALF);
  a_ = Upload({2047, 1}, FloatType::kFloat16);
  b_ = Upload({3}, FloatType::kFloat16);
  EXPECT_EQ(Product()[0], 6140);
  Set(CNNL_MATMUL_DESC_COMPUTE_TYPE, CNNL_DTYPE_FLOAT);
  EXPECT_EQ(Product()[0], 6141);
}

TEST_F(MatMulTest, AttributesHaveFourBytes) {
  const bool yes = true;
  cnnlSetMatMulDescAttr(matmul_, CNNL_MATMUL_DESC_TRANSA, &yes, sizeof(yes));
  ExpectViolation("the attribute has 4 bytes, not 1");
}

TEST_F(MatMulTest, DescriptorsAreSetBeforeUse) {
  a_desc_ = Unset();
  Choose();
  ExpectViolation("has not been set");
}

TEST_F(MatMulTest, TheHeuristicComesFirstAndOnTheSameDescriptors) {
  Multiply();
  ExpectViolation("no heuristic chose the algorithm");
  Choose();
  a_desc_ = c_desc_ = Describe({1, 1, 1});
  Multiply();
  ExpectViolation("no heuristic chose the algorithm");
}

TEST_F(MatMulTest, NeedsItsWorkspace) {
  Choose();
  --workspace_bytes_;
  Multiply();
  ExpectViolation("the workspace has 1024 bytes, but needs 1025");
}

TEST_F(MatMulTest, TheWorkspaceIsAsLargeAsItIsSaidToBe) {
  workspace_ = Floats(256);
  Product();
  ExpectViolation("the workspace is out of range");
}

TEST_F(MatMulTest, TheNullQueuesOfTwoThreadsShareNoWorkspace) {
  Choose();
  Multiply();
  std::thread([&] { Multiply(); }).join();
  ExpectViolation("the workspace is still in use on another stream");
}

TEST_F(MatMulTest, TheResultIsApartFromTheFactors) {
  c_ = a_;
  Product();
  ExpectViolation("c overlaps a");
}

TEST_F(MatMulTest, MemoryMustOutliveTheQueuedWork) {
  Choose();
  Multiply();
  Free(a_, Owner::kHarness);
  ExpectViolation("a is in freed memory");
}

}  // namespace
}  // namespace standin
