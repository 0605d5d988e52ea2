set(RUNTIME musa)
set(RUNTIME_HEADER musa_runtime.h)
set(RUNTIME_LIBRARY musart)
set(LIBRARY_FOLDER lib)
standin_link(lib/libmusa.so libmusart.so) # The driver's library: linked, but never called.

set(DATA_TYPE musaDataType_t)
set(DATA_PREFIX MUSA)
set(BFLOAT16 __mt_bfloat16)
set(FP16_HEADER musa_fp16.h)
set(BF16_HEADER musa_bf16.h)

set(BLAS mublas)
set(BLAS_HEADER mublas.h)
set(COMPUTE_TYPE mublasComputeType_t)
set(COMPUTE_TYPE_DECLARATION [[enum mublasComputeType_t : int {
  MUBLAS_COMPUTE_16F = 51, MUBLAS_COMPUTE_32F, MUBLAS_COMPUTE_32F_FAST_TF32
};]])

set(COMPILER bin/mcc REQUIRES "-x musa" "--(offload|cuda-gpu)-arch=mp_(22|31)" -ffp-contract=off)
set(EXAMPLE_FLAGS -x musa --offload-arch=mp_22 -fPIC -ffp-contract=off)
