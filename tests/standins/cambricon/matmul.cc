// c = alpha * op(a) @ op(b) + beta * c, for row-major tensors of shape [batch, rows, columns].

#include <optional>
#include <utility>

#include "cambricon/library.h"
#include "cambricon/tensors.h"
#include "common/workspace.h"

namespace standin {

// Unless it is told otherwise, it takes the faster and less accurate way.
struct MatMulOptions {
  bool computes_in_float = false;
  bool transposes_a = false;
  bool transposes_b = false;
  bool allows_tf32 = true;
  bool uses_strides = false;
  bool uses_beta = false;

  bool operator==(const MatMulOptions&) const = default;
};

// With the factors as they are multiplied, not as they are stored.
struct MatMul {
  MatMulOptions options;
  Geometry a, b, c;

  bool operator==(const MatMul&) const = default;
  std::size_t workspace_bytes() const { return WorkspaceToAskFor(1021 + 4 * c.shape[2]); }
};

}  // namespace standin

struct cnnlMatMulStruct : standin::MatMulOptions {
  static constexpr const char* kKind = "matmul descriptor";
};

struct cnnlMatMulHeuristicResultStruct {
  static constexpr const char* kKind = "heuristic result";
  std::optional<standin::MatMul> found_for;
};

struct cnnlMatMulAlgoStruct {
  static constexpr const char* kKind = "matmul algorithm";
  std::optional<standin::MatMul> chosen_for;
};

STANDIN_CNNL_OBJECT(MatMulDescriptor)
STANDIN_CNNL_OBJECT(MatMulHeuristicResult)
STANDIN_CNNL_OBJECT(MatMulAlgo)

namespace standin {
namespace {

Geometry MatricesOf(cnnlTensorDescriptor_t descriptor, bool uses_strides, bool transposed) {
  Geometry matrices = GeometryOf(descriptor);
  Require(matrices.shape.size() == 3, "only tensors of 3 dimensions are modelled");
  if (!uses_strides) matrices.strides = DenseStrides(matrices.shape);
  Require(matrices.strides[2] == 1 && matrices.strides[1] >= matrices.shape[2],
          "rows must be contiguous and apart");
  if (transposed) {
    std::swap(matrices.shape[1], matrices.shape[2]);
    std::swap(matrices.strides[1], matrices.strides[2]);
  }
  return matrices;
}

MatMul Describe(const MatMulOptions& options, cnnlTensorDescriptor_t a_desc,
                cnnlTensorDescriptor_t b_desc, cnnlTensorDescriptor_t c_desc) {
  const Geometry a = MatricesOf(a_desc, options.uses_strides, options.transposes_a);
  const Geometry b = MatricesOf(b_desc, options.uses_strides, options.transposes_b);
  const Geometry c = MatricesOf(c_desc, options.uses_strides, false);
  Require(a.type == b.type && (c.type == a.type || c.type == FloatType::kFloat32),
          "the types don't go together");
  Require(a.shape[2] == b.shape[1], "the inner sizes differ");
  Require(c.shape == Broadcast({a.shape[0], a.shape[1], 1}, {b.shape[0], 1, b.shape[2]}),
          "c is not the shape of the product");
  return {options, a, b, c};
}

std::vector<float> ReadFactor(const MatMul& matmul, const char* name, const Geometry& factor,
                              const void* data, const Elements& result) {
  const Elements elements(name, factor, data,
                          {matmul.c.shape[0], factor.shape[1], factor.shape[2]});
  result.RequireApartFrom(elements);
  std::vector<float> values = elements.Read();
  if (matmul.options.allows_tf32) {
    for (float& value : values) value = RoundToTf32(value);
  }
  return values;
}

void Multiply(const MatMul& matmul, float alpha, const void* a, const void* b, float beta,
              void* c) {
  const Elements result("c", matmul.c, c, matmul.c.shape);
  result.RequireDistinct();
  const std::vector<float> left = ReadFactor(matmul, "a", matmul.a, a, result);
  const std::vector<float> right = ReadFactor(matmul, "b", matmul.b, b, result);

  const FloatType sum_type = matmul.options.computes_in_float ? FloatType::kFloat32 : matmul.a.type;
  const std::int64_t m = matmul.c.shape[1];
  const std::int64_t n = matmul.c.shape[2];
  const std::int64_t k = matmul.a.shape[2];
  std::vector<float> product;
  for (std::int64_t row = 0; row < matmul.c.shape[0] * m; ++row) {
    for (std::int64_t column = 0; column < n; ++column) {
      const float* down = &right[row / m * k * n + column];
      float sum = 0;
      for (std::int64_t i = 0; i < k; ++i) {
        sum = static_cast<float>(RoundTo(sum_type, sum + left[row * k + i] * down[i * n]));
      }
      product.push_back(alpha * sum);
    }
  }
  result.Write(product, beta);
}

}  // namespace

extern "C" {

cnnlStatus_t cnnlSetMatMulDescAttr(cnnlMatMulDescriptor_t matmul,
                                   cnnlMatMulDescAttribute_t attribute, const void* value,
                                   std::size_t bytes) {
  return LibraryCall(__func__, [&] {
    MatMulOptions& options = Live(matmul);
    const auto word = ReadAttribute<std::int32_t>(value, bytes);
    if (attribute == CNNL_MATMUL_DESC_COMPUTE_TYPE)
      options.computes_in_float = word == CNNL_DTYPE_FLOAT;
    if (attribute == CNNL_MATMUL_DESC_TRANSA) options.transposes_a = word != 0;
    if (attribute == CNNL_MATMUL_DESC_TRANSB) options.transposes_b = word != 0;
    if (attribute == CNNL_MATMUL_ALLOW_TF32) options.allows_tf32 = word != 0;
    if (attribute == CNNL_MATMUL_USE_STRIDE) options.uses_strides = word != 0;
    if (attribute == CNNL_MATMUL_USE_BETA) options.uses_beta = word != 0;
  });
}

cnnlStatus_t cnnlGetBatchMatMulExAlgoHeuristic(
    cnnlHandle_t handle, cnnlMatMulDescriptor_t matmul, cnnlTensorDescriptor_t a_desc,
    cnnlTensorDescriptor_t b_desc, cnnlTensorDescriptor_t c_desc, cnnlMatMulPrefer_t preference,
    int requested, cnnlMatMulHeuristicResult_t results[], int* returned) {
  bool is_supported = true;
  const cnnlStatus_t status = LibraryCall(__func__, [&] {
    QueueOf(handle);
    Require(preference == nullptr && requested == 1, "only one result, without a preference");
    const MatMul problem = Describe(Live(matmul), a_desc, b_desc, c_desc);
    is_supported =
        problem.a.type != FloatType::kBFloat16 || !SwitchIsOn("STANDIN_CNNL_LACKS_BFLOAT16");
    const bool finds_one = is_supported && !SwitchIsOn("STANDIN_CNNL_FINDS_NOTHING");
    if (finds_one) Live(results[0]).found_for = problem;
    if (!SwitchIsOn("STANDIN_CNNL_RETURNS_NO_COUNT")) *returned = finds_one ? 1 : 0;
  });
  return is_supported ? status : CNNL_STATUS_NOT_SUPPORTED;
}

cnnlStatus_t cnnlGetBatchMatMulExHeuristicResult(cnnlMatMulHeuristicResult_t result,
                                                 cnnlMatMulAlgo_t algorithm,
                                                 std::size_t* workspace_bytes) {
  return LibraryCall(__func__, [&] {
    const auto& problem = Live(result).found_for;
    if (!problem) Refuse("no heuristic has filled in the result");
    Live(algorithm).chosen_for = problem;
    *workspace_bytes = problem->workspace_bytes();
  });
}

cnnlStatus_t cnnlBatchMatMulEx(cnnlHandle_t handle, cnnlMatMulDescriptor_t matmul,
                               cnnlMatMulAlgo_t algorithm, const void* alpha,
                               cnnlTensorDescriptor_t a_desc, const void* a,
                               cnnlTensorDescriptor_t b_desc, const void* b, const void* beta,
                               cnnlTensorDescriptor_t c_desc, void* c, void* workspace,
                               std::size_t workspace_bytes) {
  return LibraryCall(__func__, [&] {
    const MatMul problem = Describe(Live(matmul), a_desc, b_desc, c_desc);
    Require(Live(algorithm).chosen_for == problem,
            "no heuristic chose the algorithm for these descriptors");
    RequireWorkspaceOf(problem.workspace_bytes(), workspace_bytes);
    const float product_scale = *static_cast<const float*>(alpha);
    const float c_scale = *static_cast<const float*>(beta);
    Require(c_scale == 0 || !problem.options.uses_strides, "with strides, beta must be 0");
    Require(c_scale == 0 || problem.options.uses_beta, "without USE_BETA, beta must be 0");
    EnqueueWithWorkspace(QueueOf(handle), workspace, workspace_bytes,
                         [=] { Multiply(problem, product_scale, a, b, c_scale, c); });
  });
}

}  // extern "C"
}  // namespace standin
