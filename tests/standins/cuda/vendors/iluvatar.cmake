set(COMPUTE_TYPE cudaDataType)
set(GEMM_ALGORITHM GEMM_DEFAULT_TENSOR_OP)
set(COMPILER bin/clang++ REQUIRES "-x ivcore" "--cuda-gpu-arch=ivcore(11|20)" "--cuda-path=\\S+"
  -ffp-contract=off)
set(EXAMPLE_FLAGS -x ivcore --cuda-gpu-arch=ivcore20 --cuda-path=${SDK} -fPIC -ffp-contract=off)
