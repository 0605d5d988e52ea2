#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_PRODUCT_H_
#define INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_PRODUCT_H_

// What BLAS and cuBLASLt have in common: the products they take, and how a problem becomes those.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backends/common/workspace.h"
#include "backends/cuda/runtime.h"
#include "ops/gemm.h"

/// Calls the BLAS function, named without the vendor's prefix, and throws if it fails.
#define INFINI_OPS_CALL_BLAS(function, ...) \
  ::infini::ops::cuda::CheckBlas(INFINI_OPS_BLAS(function)(__VA_ARGS__), #function)

namespace infini::ops::cuda {

void CheckBlas(INFINI_OPS_BLAS(Status_t) status, const char* function);

/// A batch of column-major matrices. Strides count elements.
struct BlasMatrix {
  void* data;
  DataType dtype;
  bool transposed;
  std::int64_t leading_dimension;
  std::int64_t batch_stride;

  decltype(INFINI_OPS_BLAS_DTYPE(32F)) BlasDtype() const;
  INFINI_OPS_BLAS(Operation_t) Operation() const {
    return transposed ? INFINI_OPS_BLAS_CONSTANT(OP_T) : INFINI_OPS_BLAS_CONSTANT(OP_N);
  }
};

/// A scalar in the compute type of a product.
class BlasScalar {
 public:
  BlasScalar(double value, DataType dtype) {
    if (dtype == DataType::kFloat64) {
      value_.wide = value;
    } else if (dtype == DataType::kInt32) {
      value_.whole = static_cast<std::int32_t>(value);
    } else {
      value_.narrow = static_cast<float>(value);
    }
  }
  const void* get() const { return &value_; }

 private:
  union {
    double wide;
    float narrow;
    std::int32_t whole;
  } value_ = {};
};

/// `result = alpha * left * right + beta * addend`, as BLAS counts: the result is `rows` by
/// `columns` and column-major, so it is the transpose of a row-major y.
struct BlasProduct {
  BlasMatrix left;
  BlasMatrix right;
  /// A leading dimension of 0 repeats one column. Never transposed.
  BlasMatrix addend;
  BlasMatrix result;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  std::int64_t batch_count;
  double alpha;
  double beta;
  /// Whether the library's own GELU, the tanh form, is applied before the result is rounded.
  bool applies_gelu;

  std::remove_const_t<decltype(Vendor::kCompute32)> ComputeType() const;
};

struct BlasLibrary {
  /// Queues a product without GELU, whose addend is its result.
  void (*accumulate)(const BlasProduct& product, accelerator::Workspace& workspace);
  /// Queues a product that may have a separate addend and GELU, or does nothing and returns false.
  /// May be null.
  bool (*try_fused)(const BlasProduct& product, accelerator::Workspace& workspace);
  /// Whether the caller chose the library's own GELU, which is less accurate than ours.
  bool fuses_gelu = false;
};

/// Stages the layouts that the library can't take, and loops over the batch dimensions.
void RunGemm(const GemmProblem& problem, const Handle& handle, const BlasLibrary& library);

/// The same as one step of a call, for a strided b.
void MultiplyFloats(const GemmProblem& problem, const BlasLibrary& library,
                    accelerator::Workspace& workspace);

/// The `accumulate` of the vendor's plain BLAS.
void AccumulateWithBlas(const BlasProduct& product, accelerator::Workspace& workspace);

/// What NVIDIA advises for Hopper and later; earlier GPUs use less of it.
inline constexpr std::size_t kBlasWorkspaceBytes = std::size_t{32} << 20U;

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_PRODUCT_H_
