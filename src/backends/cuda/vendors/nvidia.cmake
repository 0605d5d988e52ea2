infini_ops_find_cuda()
infini_ops_link_sdk(NAMES cudart cublas cublasLt PATHS "${INFINI_OPS_SDK}/lib64" "${INFINI_OPS_SDK}/lib")

set(device_compiler "${INFINI_OPS_SDK}/bin/nvcc" -Xcompiler=-fPIC,-fvisibility=hidden -fmad=false)

# As in CMake: 90 is machine code and PTX, 90-real and 90-virtual are one of them. The driver
# compiles the PTX for any later GPU.
set(CMAKE_CUDA_ARCHITECTURES "75-virtual;80-real;90" CACHE STRING "NVIDIA architectures")
foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
  if(NOT architecture MATCHES "^([0-9]+[af]?)(-real|-virtual)?$")
    list(APPEND device_compiler -arch=${architecture})
    continue()
  endif()
  set(virtual compute_${CMAKE_MATCH_1})
  if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
    list(APPEND device_compiler -gencode=arch=${virtual},code=sm_${CMAKE_MATCH_1})
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL "-real")
    list(APPEND device_compiler -gencode=arch=${virtual},code=${virtual})
  endif()
endforeach()
