# Newer releases also take cublasComputeType_t; only the data type works on all of them.
set(COMPUTE_TYPE cudaDataType)
set(GEMM_ALGORITHM GEMM_DEFAULT_TENSOR_OP)
set(INCLUDE_FOLDER cuda/include)
set(LIBRARY_FOLDER cuda/lib64)
set(COMPILER cuda/bin/nvcc XCOMPILER REQUIRES -arch=gfx936 -fmad=false)
set(EXAMPLE_FLAGS -arch=gfx936 -Xcompiler=-fPIC -fmad=false)

# The simulated card, for which alone the compiler builds.
file(
  GENERATE OUTPUT ${SDK}/bin/rocminfo
  CONTENT "#!/bin/sh\necho '  Name:    Hygon C86'\necho '  Name:    gfx936'\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE
)
