// The part of CNNL 2 that the back end calls, rebuilt from public code that calls it.

#ifndef INFINI_OPS_TESTS_STANDINS_CAMBRICON_INCLUDE_CNNL_H_
#define INFINI_OPS_TESTS_STANDINS_CAMBRICON_INCLUDE_CNNL_H_

#include <cnrt.h>

#include <cstddef>
#include <cstdint>

enum cnnlStatus_t {
  CNNL_STATUS_SUCCESS = 0,
  CNNL_STATUS_BAD_PARAM = 3,
  // From here on, values are arbitrary.
  CNNL_STATUS_EXECUTION_FAILED = 101,
  CNNL_STATUS_NOT_SUPPORTED,
};
enum cnnlDataType_t { CNNL_DTYPE_HALF = 111, CNNL_DTYPE_BFLOAT16, CNNL_DTYPE_FLOAT };
enum cnnlTensorLayout_t { CNNL_LAYOUT_ARRAY = 121 };
enum cnnlNanPropagation_t { CNNL_NOT_PROPAGATE_NAN = 131, CNNL_PROPAGATE_NAN };
enum cnnlComputationPreference_t { CNNL_COMPUTATION_HIGH_PRECISION = 141 };
enum cnnlOpTensorDesc_t { CNNL_OP_TENSOR_ADD = 151 };
enum cnnlActivationMode_t { CNNL_ACTIVATION_GELU = 161 };
enum cnnlActivationDescAttribute_t {
  CNNL_ACTIVATION_MODE = 171,
  CNNL_ACTIVATION_PREFERENCE,
  CNNL_ACTIVATION_NAN_PROP,
  CNNL_ACTIVATION_APPROXIMATE,
};
enum cnnlMatMulDescAttribute_t {
  CNNL_MATMUL_DESC_COMPUTE_TYPE = 181,
  CNNL_MATMUL_DESC_TRANSA,
  CNNL_MATMUL_DESC_TRANSB,
  CNNL_MATMUL_ALLOW_TF32,
  CNNL_MATMUL_USE_STRIDE,
  CNNL_MATMUL_USE_BETA,
};

using cnnlHandle_t = struct cnnlContext*;
using cnnlTensorDescriptor_t = struct cnnlTensorStruct*;
using cnnlActivationDescriptor_t = struct cnnlActivationStruct*;
using cnnlOpTensorDescriptor_t = struct cnnlOpTensorStruct*;
using cnnlMatMulDescriptor_t = struct cnnlMatMulStruct*;
using cnnlMatMulAlgo_t = struct cnnlMatMulAlgoStruct*;
using cnnlMatMulHeuristicResult_t = struct cnnlMatMulHeuristicResultStruct*;
using cnnlMatMulPrefer_t = struct cnnlMatMulPreferStruct*;

extern "C" {

const char* cnnlGetErrorString(cnnlStatus_t status);

cnnlStatus_t cnnlCreate(cnnlHandle_t* handle);
cnnlStatus_t cnnlDestroy(cnnlHandle_t handle);
cnnlStatus_t cnnlSetQueue(cnnlHandle_t handle, cnrtQueue_t queue);

cnnlStatus_t cnnlCreateTensorDescriptor(cnnlTensorDescriptor_t* tensor);
cnnlStatus_t cnnlDestroyTensorDescriptor(cnnlTensorDescriptor_t tensor);
cnnlStatus_t cnnlSetTensorDescriptorEx_v2(cnnlTensorDescriptor_t tensor, cnnlTensorLayout_t layout,
                                          cnnlDataType_t dtype, int rank,
                                          const std::int64_t shape[], const std::int64_t strides[]);

cnnlStatus_t cnnlCreateActivationDescriptor(cnnlActivationDescriptor_t* activation);
cnnlStatus_t cnnlDestroyActivationDescriptor(cnnlActivationDescriptor_t activation);
cnnlStatus_t cnnlSetActivationDescAttr(cnnlActivationDescriptor_t activation,
                                       cnnlActivationDescAttribute_t attribute, const void* value,
                                       std::size_t bytes);
cnnlStatus_t cnnlActivationForward(cnnlHandle_t handle, cnnlActivationDescriptor_t activation,
                                   const void* alpha, cnnlTensorDescriptor_t x_desc, const void* x,
                                   const void* beta, cnnlTensorDescriptor_t y_desc, void* y);

cnnlStatus_t cnnlCreateOpTensorDescriptor(cnnlOpTensorDescriptor_t* op);
cnnlStatus_t cnnlDestroyOpTensorDescriptor(cnnlOpTensorDescriptor_t op);
cnnlStatus_t cnnlSetOpTensorDescriptor(cnnlOpTensorDescriptor_t op, cnnlOpTensorDesc_t kind,
                                       cnnlDataType_t compute_type, cnnlNanPropagation_t nan);
cnnlStatus_t cnnlGetOpTensorWorkspaceSize(cnnlHandle_t handle, cnnlTensorDescriptor_t a_desc,
                                          cnnlTensorDescriptor_t b_desc,
                                          cnnlTensorDescriptor_t c_desc, std::size_t* bytes);
cnnlStatus_t cnnlOpTensor(cnnlHandle_t handle, cnnlOpTensorDescriptor_t op, const void* alpha1,
                          cnnlTensorDescriptor_t a_desc, const void* a, const void* alpha2,
                          cnnlTensorDescriptor_t b_desc, const void* b, void* workspace,
                          std::size_t workspace_bytes, const void* beta,
                          cnnlTensorDescriptor_t c_desc, void* c);

cnnlStatus_t cnnlCreateMatMulDescriptor(cnnlMatMulDescriptor_t* matmul);
cnnlStatus_t cnnlDestroyMatMulDescriptor(cnnlMatMulDescriptor_t matmul);
cnnlStatus_t cnnlCreateMatMulAlgo(cnnlMatMulAlgo_t* algorithm);
cnnlStatus_t cnnlDestroyMatMulAlgo(cnnlMatMulAlgo_t algorithm);
cnnlStatus_t cnnlCreateMatMulHeuristicResult(cnnlMatMulHeuristicResult_t* result);
cnnlStatus_t cnnlDestroyMatMulHeuristicResult(cnnlMatMulHeuristicResult_t result);
cnnlStatus_t cnnlSetMatMulDescAttr(cnnlMatMulDescriptor_t matmul,
                                   cnnlMatMulDescAttribute_t attribute, const void* value,
                                   std::size_t bytes);
cnnlStatus_t cnnlGetBatchMatMulExAlgoHeuristic(
    cnnlHandle_t handle, cnnlMatMulDescriptor_t matmul, cnnlTensorDescriptor_t a_desc,
    cnnlTensorDescriptor_t b_desc, cnnlTensorDescriptor_t c_desc, cnnlMatMulPrefer_t preference,
    int requested, cnnlMatMulHeuristicResult_t results[], int* returned);
cnnlStatus_t cnnlGetBatchMatMulExHeuristicResult(cnnlMatMulHeuristicResult_t result,
                                                 cnnlMatMulAlgo_t algorithm,
                                                 std::size_t* workspace_bytes);
cnnlStatus_t cnnlBatchMatMulEx(cnnlHandle_t handle, cnnlMatMulDescriptor_t matmul,
                               cnnlMatMulAlgo_t algorithm, const void* alpha,
                               cnnlTensorDescriptor_t a_desc, const void* a,
                               cnnlTensorDescriptor_t b_desc, const void* b, const void* beta,
                               cnnlTensorDescriptor_t c_desc, void* c, void* workspace,
                               std::size_t workspace_bytes);

}  // extern "C"

#endif  // INFINI_OPS_TESTS_STANDINS_CAMBRICON_INCLUDE_CNNL_H_
