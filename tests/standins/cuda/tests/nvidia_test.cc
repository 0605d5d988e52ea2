#include <cublasLt.h>

#include <cstdint>
#include <cstdlib>

#include "cuda/tests/blas_fixture.h"

namespace standin {
namespace {

using testing::Each;

TEST_F(BlasTest, ReducesInTheResultTypeUnlessForbidden) {
  Values row(96, 0);  // 256, 1 and 1 in three slices of k. bfloat16 has no 257.
  row[0] = 256;
  row[32] = row[64] = 1;
  UseDotProduct(row, Values(96, 1), FloatType::kBFloat16);
  EXPECT_THAT(Result(FloatType::kBFloat16), Each(256));
  cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  EXPECT_THAT(Result(FloatType::kBFloat16), Each(258));
}

TEST_F(BlasTest, SettingTheStreamDropsTheWorkspaceThatACaptureNeeds) {
  auto* stream = NewStream();
  BeginCapture(stream);
  cublasSetWorkspace(handle, Floats(64), 256);
  cublasSetStream(handle, stream);
  ExpectRefusal("with no workspace");
  cublasSetWorkspace(handle, Floats(64), 256);
  Multiply();
  Replay(EndCapture(stream), nullptr);
  EXPECT_EQ(Download(c, 4), product);
}

TEST_F(BlasTest, CatchesAWorkspaceSharedByTwoStreams) {
  float* workspace = Floats(64);
  for (auto* stream : {NewStream(), NewStream()}) {
    cublasSetStream(handle, stream);
    cublasSetWorkspace(handle, workspace, 256);
    Multiply();
  }
  ExpectViolation("in use on another stream");
}

TEST_F(DeviceTest, ARelaxedCaptureAllowsAllocation) {
  auto* stream = NewStream();
  BeginCapture(stream);
  cudaStreamCaptureStatus status{};
  cudaStreamIsCapturing(stream, &status);
  EXPECT_EQ(status, cudaStreamCaptureStatusActive);
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  void* data = nullptr;
  EXPECT_EQ(cudaMalloc(&data, 8), cudaSuccess);
  cudaThreadExchangeStreamCaptureMode(&mode);
  EndCapture(stream);
  cudaFree(data);
}

// The same product through cuBLASLt, into a D of its own.
class LtTest : public BlasTest {
 protected:
  LtTest() {
    cublasLtCreate(&lt);
    cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulPreferenceCreate(&preference);
  }

  void TearDown() override {
    for (auto* layout : layouts) cublasLtMatrixLayoutDestroy(layout);
    cublasLtMatmulPreferenceDestroy(preference);
    cublasLtMatmulDescDestroy(operation);
    cublasLtDestroy(lt);
    BlasTest::TearDown();
  }

  cublasLtMatrixLayout_t Layout(int rows, int columns, int leading) {
    cublasLtMatrixLayoutCreate(&layouts.emplace_back(), CUDA_R_32F, rows, columns, leading);
    return layouts.back();
  }

  template <typename Value>
  void Set(cublasLtMatmulDescAttributes_t name, Value value) {
    cublasLtMatmulDescSetAttribute(operation, name, static_cast<void*>(&value), sizeof(Value));
  }

  template <typename Value>
  void Set(cublasLtMatmulPreferenceAttributes_t name, Value value) {
    cublasLtMatmulPreferenceSetAttribute(preference, name, &value, sizeof(Value));
  }

  Values LtResult() {
    auto *a_layout = Layout(m, k, lda), *b_layout = Layout(k, n, ldb);
    auto *c_layout = Layout(m, n, ldc), *d_layout = Layout(m, n, m);
    cublasLtMatmulHeuristicResult_t found{};
    cublasLtMatmulAlgoGetHeuristic(lt, operation, a_layout, b_layout, c_layout, d_layout,
                                   preference, 1, &found, &returned);
    cublasLtMatmul(lt, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout,
                   &found.algo, nullptr, 0, nullptr);
    return Download(d, m * n);
  }

  cublasLtHandle_t lt = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatmulPreference_t preference = nullptr;
  std::vector<cublasLtMatrixLayout_t> layouts;
  float* d = Floats(5);
  int returned = -1;
};

TEST_F(LtTest, AddsABroadcastCAndABiasThatBetaDoesNotScale) {
  const float two = 2;
  beta = &two;
  c = Upload({100, 200});
  ldc = 0;
  Set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  Set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, Upload({1000, 2000}));
  EXPECT_EQ(LtResult(), (Values{1222, 2428, 1249, 2464}));
}

TEST_F(LtTest, ItsGeluIsTheTanhFormWithACoarseTanh) {
  a = Upload({-3, 0, 0, 0, 0, 0});
  Set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU);
  // With a true tanh it would be -0.0036374, and the exact form gives -0.0040497.
  EXPECT_NEAR(LtResult()[0], -0.0036621, 1e-7);
}

TEST_F(LtTest, CatchesAnAttributeOfTheWrongSize) {
  Set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 4096);
  ExpectViolation("has 8 bytes, not 4");
}

TEST_F(LtTest, HoldsPointersToThePreferredAlignment) {
  ++d;
  LtResult();
  ExpectViolation("D is not aligned to 256 bytes");
  Set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 4);
  EXPECT_EQ(LtResult(), product);
}

TEST_F(LtTest, NeedsTheWorkspaceThatItReported) {
  Set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{1024});
  LtResult();
  ExpectViolation("the workspace has 0 of the 1024 bytes");
}

TEST_F(LtTest, CatchesAnInPlaceCWithAnotherLayout) {
  c = d;
  ldc = 0;
  LtResult();
  ExpectViolation("C is D, but with another layout");
}

TEST_F(LtTest, TheHeuristicCanFindNothing) {
  setenv("STANDIN_LT_FINDS_NOTHING", "1", 1);
  LtResult();
  unsetenv("STANDIN_LT_FINDS_NOTHING");
  EXPECT_EQ(returned, 0);
  ExpectViolation("not one that the heuristic chose");
}

}  // namespace
}  // namespace standin
