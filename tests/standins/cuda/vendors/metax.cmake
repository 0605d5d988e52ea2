set(RUNTIME mc)
set(RUNTIME_HEADER mcr/mc_runtime.h)
set(RUNTIME_LIBRARY mcruntime)
set(LIBRARY_FOLDER lib)
set(HOST_ALLOC MallocHost)

set(DATA_TYPE macaDataType)
set(DATA_PREFIX MACA)
set(BFLOAT16 __maca_bfloat16)
set(FP16_HEADER common/maca_fp16.h)
set(BF16_HEADER common/maca_bfloat16.h)

set(BLAS mcblas)
set(BLAS_HEADER mcblas/mcblas.h)
set(COMPUTE_TYPE mcblasComputeType_t)
set(COMPUTE_TYPE_DECLARATION [[enum mcblasComputeType_t : int {
  MCBLAS_COMPUTE_32F_PEDANTIC = 41, MCBLAS_COMPUTE_32F, MCBLAS_COMPUTE_32F_FAST_TF32
};]])

set(COMPILER mxgpu_llvm/bin/mxcc REQUIRES "-x maca" -ffp-contract=off
  ACCEPTS "--offload-arch=xcore1[05]00")
set(EXAMPLE_FLAGS -x maca -fPIC -ffp-contract=off)
