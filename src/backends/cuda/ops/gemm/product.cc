#include "backends/cuda/ops/gemm/product.h"

#include "core/errors.h"
#include "infini/ops/settings.h"

namespace infini::ops::cuda {

void CheckBlas(INFINI_OPS_BLAS(Status_t) status, const char* function) {
  if (status == INFINI_OPS_BLAS_CONSTANT(STATUS_SUCCESS)) return;
  // A failed allocation or launch inside the library would be taken for the next launch's.
  static_cast<void>(INFINI_OPS_RUNTIME(GetLastError)());
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
  Fail(Error::Kind::kDevice, Vendor::kBlasName, function,
       " failed: ", cublasGetStatusString(status));
#else
  Fail(Error::Kind::kDevice, Vendor::kBlasName, function, " failed with status ",
       static_cast<int>(status));
#endif
}

decltype(INFINI_OPS_BLAS_DTYPE(32F)) BlasMatrix::BlasDtype() const {
  if (dtype == DataType::kFloat16) return INFINI_OPS_BLAS_DTYPE(16F);
  if (dtype == DataType::kBFloat16) return INFINI_OPS_BLAS_DTYPE(16BF);
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
  if (dtype == DataType::kFloat64) return CUDA_R_64F;
  if (dtype == DataType::kInt8) return CUDA_R_8I;
  if (dtype == DataType::kInt32) return CUDA_R_32I;
#endif
  return INFINI_OPS_BLAS_DTYPE(32F);
}

std::remove_const_t<decltype(Vendor::kCompute32)> BlasProduct::ComputeType() const {
#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
  if (left.dtype == DataType::kFloat64) return CUBLAS_COMPUTE_64F;
  if (left.dtype == DataType::kInt8) return CUBLAS_COMPUTE_32I;
#endif
  if (left.dtype != DataType::kFloat32) return Vendor::kCompute32;
  return AllowTf32() ? Vendor::kComputeTf32 : Vendor::kComputeTrue32;
}

}  // namespace infini::ops::cuda
