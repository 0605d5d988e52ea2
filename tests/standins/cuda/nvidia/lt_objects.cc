#include "cuda/nvidia/lt_objects.h"

#include "common/capture.h"
#include "cuda/blas.h"

namespace standin {
namespace {

FloatType LtTypeOf(DataType type) {
  if (type == CUDA_R_8I) return FloatType::kInt8;
  return type == CUDA_R_32I ? FloatType::kInt32 : FloatTypeOf(type);
}

template <typename Handle, typename Object>
void Give(Handle* handle, Object object) {
  *handle = reinterpret_cast<Handle>(Create(std::move(object)));
}

template <typename Handle>
Status DestroyCall(const char* name, Handle handle) {
  return BlasCall(name, [&] { Destroy(&ObjectOf(handle)); });
}

template <typename Handle>
Status SetCall(const char* name, Handle handle, int attribute, const void* value,
               std::size_t bytes) {
  return BlasCall(name, [&] { ObjectOf(handle).attributes.Set(attribute, value, bytes); });
}

}  // namespace

extern "C" {

Status cublasLtCreate(cublasLtHandle_t* handle) {
  return BlasCall(__func__, [&] {
    RequireNoStrictCapture();
    Give(handle, LtHandle{});
  });
}

Status cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, ComputeType compute_type,
                                DataType scale_type) {
  return BlasCall(__func__, [&] {
    const Arithmetic arithmetic =
        compute_type == CUBLAS_COMPUTE_32I ? Arithmetic::kInt32 : ArithmeticOf(compute_type);
    Require(LtTypeOf(scale_type) == ScalarType(arithmetic),
            "the scale type does not go with the compute type");
    Give(operation, LtOperation{arithmetic});
  });
}

Status cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, DataType type, std::uint64_t rows,
                                  std::uint64_t columns, std::int64_t leading) {
  return BlasCall(__func__, [&] {
    Require(rows > 0 && columns > 0, "an empty matrix is not known to work");
    Give(layout, LtLayout{LtTypeOf(type), std::int64_t(rows), std::int64_t(columns), leading});
  });
}

Status cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return BlasCall(__func__, [&] { Give(preference, LtPreference{}); });
}

Status cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                      cublasLtMatmulDescAttributes_t attribute, const void* value,
                                      std::size_t bytes) {
  return SetCall(__func__, operation, attribute, value, bytes);
}

Status cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                        cublasLtMatrixLayoutAttribute_t attribute,
                                        const void* value, std::size_t bytes) {
  return SetCall(__func__, layout, attribute, value, bytes);
}

Status cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                            cublasLtMatmulPreferenceAttributes_t attribute,
                                            const void* value, std::size_t bytes) {
  return SetCall(__func__, preference, attribute, value, bytes);
}

Status cublasLtDestroy(cublasLtHandle_t handle) { return DestroyCall(__func__, handle); }

Status cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return DestroyCall(__func__, operation);
}

Status cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return DestroyCall(__func__, layout);
}

Status cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return DestroyCall(__func__, preference);
}

}  // extern "C"
}  // namespace standin
