// cuBLASLt's heuristic and product.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "common/workspace.h"
#include "cuda/blas.h"
#include "cuda/gemm_checks.h"
#include "cuda/nvidia/lt_objects.h"

namespace standin {
namespace {

constexpr std::uint64_t kWantedWorkspaceBytes = 4096;
constexpr std::uint64_t kWidestLoadBytes = 16;

// What the heuristic was promised, which the product holds its caller to.
struct Algorithm {
  std::int64_t a_alignment, b_alignment, c_alignment, d_alignment;
  std::uint64_t bias_alignment;
  std::uint64_t workspace_bytes;
  std::uint64_t reduction_schemes;
  std::int64_t epilogue;  // Never 0, unless the heuristic did not make this.
};

// Its accuracy is not documented. The GPU's own tanh is good to 11 bits, as a float16 is.
double TanhGelu(double x) {
  const double tanh = std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
  return x / 2 * (1 + RoundTo(FloatType::kFloat16, tanh));
}

Matrices MatricesOf(cublasLtMatrixLayout_t handle, std::int64_t batches,
                    std::int64_t operation = CUBLAS_OP_N) {
  const auto& [type, rows, columns, leading, attributes] = ObjectOf(handle);
  const std::int64_t order = attributes.Get(CUBLASLT_MATRIX_LAYOUT_ORDER);
  Require(order == CUBLASLT_ORDER_COL || order == CUBLASLT_ORDER_ROW, "order ", order,
          " is not modelled");
  Require(attributes.Get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) == batches,
          "the layouts' batch counts differ");
  const std::int64_t stride = attributes.Get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
  const Matrices matrices{
      nullptr, type, rows, columns, leading, stride, order == CUBLASLT_ORDER_ROW};
  return Transposes(static_cast<cublasOperation_t>(operation)) ? matrices.Transposed() : matrices;
}

void AddEpilogue(const Attributes& attributes, Gemm& gemm) {
  const std::int64_t epilogue = attributes.Get(CUBLASLT_MATMUL_DESC_EPILOGUE);
  if (epilogue == CUBLASLT_EPILOGUE_DEFAULT) return;
  const bool both = epilogue == CUBLASLT_EPILOGUE_GELU_BIAS;
  const bool gelu = both || epilogue == CUBLASLT_EPILOGUE_GELU;
  const bool bias = both || epilogue == CUBLASLT_EPILOGUE_BIAS;
  Require(gelu || bias, "epilogue ", epilogue, " is not modelled");
  Require(!both || !gemm.d.transposed, "an activation with a bias needs D in column order");
  if (gelu) gemm.activation = TanhGelu;
  if (bias) {
    const auto* data =
        std::bit_cast<const void*>(attributes.Get(CUBLASLT_MATMUL_DESC_BIAS_POINTER));
    const std::int64_t stride = attributes.Get(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE);
    gemm.bias = {data, gemm.d.type, gemm.d.rows, 1, gemm.d.rows, stride, false};
  }
}

void RequireFormOfIntegerKernels(const Gemm& gemm) {
  Require(gemm.a.transposed && !gemm.b.transposed && !gemm.d.transposed,
          "int8 needs A transposed, and no other matrix");
  Require(
      (gemm.a.rows | gemm.a.columns | gemm.a.leading | gemm.b.leading | gemm.d.leading) % 4 == 0,
      "int8 needs m, k and the leading dimensions to be multiples of 4");
  Require(gemm.activation == nullptr && gemm.bias.data == nullptr,
          "int32 results have no epilogue");
  for (const Matrices& matrices : {gemm.a, gemm.b, gemm.d}) {
    RequireAligned("a matrix of integers", matrices.data, 4);
  }
}

// All of the product but its scalars and the addresses of its matrices.
Gemm Describe(cublasLtHandle_t handle, const LtOperation& operation, cublasLtMatrixLayout_t a,
              cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d) {
  RequireHandleOnCurrentDevice(ObjectOf(handle).device);
  const std::int64_t batches = ObjectOf(d).attributes.Get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
  Gemm gemm{
      .a = MatricesOf(a, batches, operation.attributes.Get(CUBLASLT_MATMUL_DESC_TRANSA)),
      .b = MatricesOf(b, batches, operation.attributes.Get(CUBLASLT_MATMUL_DESC_TRANSB)),
      .c = MatricesOf(c, batches),
      .d = MatricesOf(d, batches),
      .batches = batches,
      .arithmetic = operation.arithmetic,
  };
  AddEpilogue(operation.attributes, gemm);
  RequireValidLayouts(gemm);
  return gemm;
}

// The most demanding algorithm that the preference permits.
Algorithm Choose(const Gemm& gemm, const Attributes& operation, const Attributes& preference) {
  const std::uint64_t bias = std::bit_cast<std::uint64_t>(gemm.bias.data) | kWidestLoadBytes;
  const std::uint64_t workspace = preference.Get(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
  const std::uint64_t reduction_schemes =
      preference.Get(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
  return {
      .a_alignment = preference.Get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES),
      .b_alignment = preference.Get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES),
      .c_alignment = preference.Get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES),
      .d_alignment = preference.Get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES),
      .bias_alignment = bias & -bias,
      .workspace_bytes = std::min(workspace, WorkspaceToAskFor(kWantedWorkspaceBytes)),
      .reduction_schemes = reduction_schemes,
      .epilogue = operation.Get(CUBLASLT_MATMUL_DESC_EPILOGUE),
  };
}

// As seen on Hopper: when it accumulates in place, or adds a bias to an unaligned product.
bool RoundsProductFirst(const Gemm& gemm) {
  if (gemm.c.data == gemm.d.data && gemm.beta == 1) return true;
  const auto is_unaligned = [](const Matrices& matrices) {
    return std::bit_cast<std::uint64_t>(matrices.data) % kWidestLoadBytes != 0 ||
           (matrices.leading | matrices.StoredRows()) % 8 != 0;
  };
  return gemm.bias.data != nullptr &&
         std::ranges::any_of(std::array{gemm.a, gemm.b, gemm.d, gemm.bias}, is_unaligned);
}

void RequirePromisesKept(const Algorithm& algorithm, const Attributes& operation,
                         const Gemm& gemm) {
  Require(algorithm.epilogue == operation.Get(CUBLASLT_MATMUL_DESC_EPILOGUE),
          "the algorithm is not one that the heuristic chose for this epilogue");
  RequireAligned("A", gemm.a.data, algorithm.a_alignment);
  RequireAligned("B", gemm.b.data, algorithm.b_alignment);
  RequireAligned("C", gemm.c.data, algorithm.c_alignment);
  RequireAligned("D", gemm.d.data, algorithm.d_alignment);
  RequireAligned("the bias", gemm.bias.data, algorithm.bias_alignment);
  Require(gemm.workspace.bytes >= algorithm.workspace_bytes, "the workspace has ",
          gemm.workspace.bytes, " of the ", algorithm.workspace_bytes, " bytes reported");
}

}  // namespace

extern "C" {

Status cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                      cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                      cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                      cublasLtMatmulPreference_t preference, int requested,
                                      cublasLtMatmulHeuristicResult_t results[], int* returned) {
  return BlasCall(__func__, [&] {
    Require(requested > 0, "no algorithm is requested");
    const Gemm gemm = Describe(handle, ObjectOf(operation), a, b, c, d);
    const Algorithm algorithm =
        Choose(gemm, ObjectOf(operation).attributes, ObjectOf(preference).attributes);
    *returned = SwitchIsOn("STANDIN_LT_FINDS_NOTHING") ? 0 : 1;
    if (*returned == 0) return;
    results[0] = {};
    results[0].algo = std::bit_cast<cublasLtMatmulAlgo_t>(algorithm);
    results[0].workspaceSize = algorithm.workspace_bytes;
  });
}

Status cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha,
                      const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                      cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                      cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                      const cublasLtMatmulAlgo_t* chosen, void* workspace,
                      std::size_t workspace_bytes, cudaStream_t stream) {
  return BlasCall(__func__, [&] {
    Require(chosen != nullptr, "a product with no algorithm is not modelled");
    const auto algorithm = std::bit_cast<Algorithm>(*chosen);
    Gemm gemm = Describe(handle, ObjectOf(operation), a_layout, b_layout, c_layout, d_layout);
    gemm.a.data = a;
    gemm.b.data = b;
    gemm.c.data = c;
    gemm.d.data = d;
    gemm.workspace = {workspace, workspace_bytes};
    gemm.reduces_in_result_type =
        (algorithm.reduction_schemes & ~unsigned{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}) != 0;
    ReadScalars(alpha, beta, gemm);
    gemm.rounds_product_first = RoundsProductFirst(gemm);
    if (gemm.arithmetic == Arithmetic::kInt32) RequireFormOfIntegerKernels(gemm);
    RequirePromisesKept(algorithm, ObjectOf(operation).attributes, gemm);
    EnqueueGemm(stream, gemm);
  });
}

}  // extern "C"
}  // namespace standin
