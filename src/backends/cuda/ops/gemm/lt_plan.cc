#include "backends/cuda/ops/gemm/lt_plan.h"

#include <cstdint>

namespace infini::ops::cuda {
namespace {

/// Of every matrix in the batch. No kernel asks for more than 16 bytes, so plans differ no further.
std::uint32_t AlignmentOf(const BlasMatrix& matrix) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(matrix.data) | 16U |
                              matrix.batch_stride * kDataTypeToSize.at(matrix.dtype);
  return static_cast<std::uint32_t>(bits & -bits);
}

/// Whether the addend, one column for all, goes through the bias epilogue. The kernels for
/// unaligned matrices round the product before they add a bias; they get it as C with a pitch of 0
/// instead.
bool HasBias(const BlasProduct& product) {
  const auto is_whole = [](std::int64_t count) { return count % 8 == 0; };
  const auto is_aligned = [&](const BlasMatrix& matrix) {
    return AlignmentOf(matrix) == 16 && is_whole(matrix.leading_dimension);
  };
  const bool is_one_column =
      product.addend.leading_dimension == 0 && product.addend.batch_stride == 0;
  return is_one_column && product.beta == 1 && is_aligned(product.left) &&
         is_aligned(product.right) && is_aligned(product.addend) && is_aligned(product.result) &&
         is_whole(product.rows) && is_whole(product.depth) &&
         (!product.right.transposed || is_whole(product.columns));
}

cublasLtEpilogue_t EpilogueOf(const BlasProduct& product) {
  if (product.applies_gelu) {
    return HasBias(product) ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
  }
  return HasBias(product) ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

/// What cuBLASLt calls C. With a bias it is not read, and stands for the result.
const BlasMatrix& MatrixC(const BlasProduct& product) {
  return HasBias(product) ? product.result : product.addend;
}

template <class T>
void Set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, T value) {
  INFINI_OPS_CALL_BLAS(LtMatmulDescSetAttribute, operation, attribute,
                       static_cast<const void*>(&value), sizeof(value));
}

template <class T>
void Set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, T value) {
  INFINI_OPS_CALL_BLAS(LtMatrixLayoutSetAttribute, layout, attribute, &value, sizeof(value));
}

template <class T>
void Set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute,
         T value) {
  INFINI_OPS_CALL_BLAS(LtMatmulPreferenceSetAttribute, preference, attribute, &value,
                       sizeof(value));
}

}  // namespace

LtPlans::Key KeyOf(int device, const BlasProduct& product, std::size_t workspace_limit) {
  LtPlans::Key key = {device,
                      static_cast<std::int64_t>(workspace_limit),
                      product.rows,
                      product.columns,
                      product.depth,
                      product.batch_count,
                      product.ComputeType(),
                      EpilogueOf(product)};
  std::size_t size = 8;
  for (const BlasMatrix* matrix :
       {&product.left, &product.right, &product.addend, &product.result}) {
    key.at(size++) = matrix->leading_dimension;
    key.at(size++) = matrix->batch_stride;
    key.at(size++) = std::int64_t{AlignmentOf(*matrix)} << 16U |
                     static_cast<std::int64_t>(matrix->dtype) << 8U | (matrix->transposed ? 1 : 0);
  }
  return key;
}

LtPlan::Layout LtPlan::Describe(const BlasMatrix& matrix, std::int64_t rows, std::int64_t columns,
                                std::int64_t batch_count) {
  if (matrix.transposed) std::swap(rows, columns);
  cublasLtMatrixLayout_t layout = nullptr;
  INFINI_OPS_CALL_BLAS(LtMatrixLayoutCreate, &layout, matrix.BlasDtype(), rows, columns,
                       matrix.leading_dimension);
  Layout owned(layout, cublasLtMatrixLayoutDestroy);
  Set<std::int32_t>(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int>(batch_count));
  Set<std::int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
  return owned;
}

LtPlan::Owned<cublasLtMatmulDesc_t> LtPlan::Describe(const BlasProduct& product) {
  cublasLtMatmulDesc_t operation = nullptr;
  const auto scalars =
      ReducedFloatTypes::Contains(product.result.dtype) ? CUDA_R_32F : product.result.BlasDtype();
  INFINI_OPS_CALL_BLAS(LtMatmulDescCreate, &operation, product.ComputeType(), scalars);
  Owned<cublasLtMatmulDesc_t> owned(operation, cublasLtMatmulDescDestroy);
  Set<std::int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA, product.left.Operation());
  Set<std::int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSB, product.right.Operation());
  Set<std::uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, EpilogueOf(product));
  if (HasBias(product)) {
    // The heuristic looks at its alignment.
    Set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.addend.data);
  }
  return owned;
}

LtPlan::LtPlan(cublasLtHandle_t handle, const BlasProduct& product, std::size_t workspace_limit)
    : operation_(Describe(product)),
      left_(Describe(product.left, product.rows, product.depth, product.batch_count)),
      right_(Describe(product.right, product.depth, product.columns, product.batch_count)),
      addend_(Describe(MatrixC(product), product.rows, product.columns, product.batch_count)),
      result_(Describe(product.result, product.rows, product.columns, product.batch_count)) {
  cublasLtMatmulPreference_t wishes = nullptr;
  INFINI_OPS_CALL_BLAS(LtMatmulPreferenceCreate, &wishes);
  const Owned<cublasLtMatmulPreference_t> owned(wishes, cublasLtMatmulPreferenceDestroy);
  Set<std::uint64_t>(wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_limit);
  // By default, the parts of a split sum may be kept in the 16-bit type of the result.
  Set<std::uint32_t>(wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                     CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  Set(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, AlignmentOf(product.left));
  Set(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, AlignmentOf(product.right));
  Set(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, AlignmentOf(MatrixC(product)));
  Set(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, AlignmentOf(product.result));

  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle, operation_.get(), left_.get(), right_.get(), addend_.get(), result_.get(), wishes, 1,
      &choice_, &choice_count_);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED) CheckBlas(status, "LtMatmulAlgoGetHeuristic");
}

void LtPlan::Run(cublasLtHandle_t handle, const BlasProduct& product,
                 accelerator::Workspace& workspace) const {
  if (HasBias(product))
    Set(operation_.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.addend.data);
  const BlasScalar alpha(product.alpha, product.result.dtype);
  const BlasScalar beta(HasBias(product) ? 0 : product.beta, product.result.dtype);
  INFINI_OPS_CALL_BLAS(LtMatmul, handle, operation_.get(), alpha.get(), product.left.data,
                       left_.get(), product.right.data, right_.get(), beta.get(),
                       MatrixC(product).data, addend_.get(), product.result.data, result_.get(),
                       &choice_.algo, workspace.Borrow(choice_.workspaceSize),
                       choice_.workspaceSize, static_cast<Stream>(workspace.stream()));
}

}  // namespace infini::ops::cuda
