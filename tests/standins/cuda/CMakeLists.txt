# The stand-in of the five CUDA-like platforms. vendors/NAME.cmake gives one SDK's names and
# layout, and vendors/NAME.h its rules.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "The checks of a kernel's loads and stores need GCC: set CXX=g++.")
endif()

# CUDA's own names and layout, for a vendor to override.
set(RUNTIME cuda)
set(BLAS cublas)
set(DATA_TYPE cudaDataType)
set(DATA_PREFIX CUDA)
set(BFLOAT16 __nv_bfloat16)
set(GEMM_ALGORITHM GEMM_DEFAULT)
set(HOST_ALLOC HostAlloc)
set(INCLUDE_FOLDER include)
set(RUNTIME_HEADER cuda_runtime.h)
set(BLAS_HEADER cublas_v2.h)
set(FP16_HEADER cuda_fp16.h)
set(BF16_HEADER cuda_bf16.h)
set(LIBRARY_FOLDER lib64)
set(RUNTIME_LIBRARY cudart)
include(vendors/${PLATFORM}.cmake)
string(TOUPPER ${BLAS} BLAS_PREFIX)

set(include_folder ${SDK}/${INCLUDE_FOLDER})
configure_file(names.h.in cuda/names.h @ONLY)
include_directories(${CMAKE_CURRENT_BINARY_DIR})
include_directories(SYSTEM ${include_folder})

standin_compiler(
  ${COMPILER}
  HOST_FLAGS
    -isystem${include_folder}
    -idirafter${PROJECT_SOURCE_DIR}
    -include${RUNTIME_HEADER}
    -includecuda/device_code.h
    -fsanitize=kernel-address,alignment # Calls into executor/access_checks.cc.
    -fno-sanitize-recover=alignment # A call that never returns is far quicker to compile.
    -fno-plt
    -Wno-unknown-pragmas
)
standin_library(
  ${RUNTIME_LIBRARY} ${LIBRARY_FOLDER}
  runtime.cc executor/access_checks.cc executor/executor.cc executor/fiber.cc
)
# A kernel spends most of its time in calls into this library.
target_compile_options(${RUNTIME_LIBRARY} PRIVATE -O2 -fno-semantic-interposition)
standin_library(${BLAS} ${LIBRARY_FOLDER} blas.cc gemm.cc gemm_checks.cc)
target_link_libraries(${BLAS} PUBLIC ${RUNTIME_LIBRARY})

if(PLATFORM STREQUAL "nvidia")
  target_sources(cublas PRIVATE nvidia/blas.cc)
  standin_library(cublasLt ${LIBRARY_FOLDER} nvidia/lt_matmul.cc nvidia/lt_objects.cc)
  target_link_libraries(cublasLt PUBLIC cublas)
else()
  foreach(header RUNTIME BLAS FP16 BF16)
    string(TOLOWER ${header} template)
    configure_file(headers/${template}.h.in ${include_folder}/${${header}_HEADER} @ONLY)
  endforeach()
endif()

add_subdirectory(tests)
