set(COMPUTE_TYPE cublasComputeType_t)
set(COMPILER
    bin/nvcc XCOMPILER
    REQUIRES -fmad=false
    ACCEPTS "-(gencode|arch)[= ]\\S+"
    VERSION "Cuda compilation tools, release 13.0, V13.0.0"
)
set(EXAMPLE_FLAGS -arch=sm_90 -Xcompiler=-fPIC -fmad=false)

# The headers are the real toolkit's, so that every prototype here is checked against NVIDIA's.
find_program(REAL_NVCC nvcc)
cmake_path(GET REAL_NVCC PARENT_PATH real_bin)
find_path(REAL_CUDA_INCLUDE cublasLt.h HINTS $ENV{CUDA_HOME}/include ${real_bin}/../include)
if(NOT REAL_CUDA_INCLUDE)
  message(FATAL_ERROR "This stand-in needs the CUDA toolkit's headers: set CUDA_HOME.")
endif()
standin_link(${INCLUDE_FOLDER} ${REAL_CUDA_INCLUDE})
