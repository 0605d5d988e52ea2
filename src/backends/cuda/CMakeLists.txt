# Sets INFINI_OPS_SDK and device_compiler, and links the vendor's libraries. Every compiler is told
# not to contract, so that an element gets the same bits from every variant of a kernel.
include(vendors/${INFINI_OPS_ACCELERATOR}.cmake)
set(vendor "INFINI_OPS_VENDOR_HEADER=\"backends/cuda/vendors/${INFINI_OPS_ACCELERATOR}.h\"")

infini_ops_operator_sources(host_sources)
if(INFINI_OPS_KERNELS MATCHES "activation|gelu|gemm")
  list(APPEND host_sources activate.cu)
endif()
if("add" IN_LIST INFINI_OPS_KERNELS OR "mul" IN_LIST INFINI_OPS_KERNELS)
  list(APPEND host_sources affine.cu)
endif()
if("gemm" IN_LIST INFINI_OPS_KERNELS)
  file(GLOB quantised_sources CONFIGURE_DEPENDS quantised/*.cc quantised/*.cu)
  list(APPEND host_sources ${quantised_sources})
endif()
if(NOT INFINI_OPS_ACCELERATOR STREQUAL "nvidia")
  list(FILTER host_sources EXCLUDE REGEX "/lt[^/]*$")
endif()
set(device_sources ${host_sources})
list(FILTER device_sources INCLUDE REGEX "\\.cu$")
list(FILTER host_sources EXCLUDE REGEX "\\.cu$")

infini_ops_add_objects(infiniops_cuda error_flag.cc runtime.cc ${host_sources})
target_compile_definitions(infiniops_cuda PRIVATE ${vendor})
target_include_directories(infiniops_cuda SYSTEM PRIVATE "${INFINI_OPS_SDK}/include")
infini_ops_register(RegisterCuda infiniops_cuda)

infini_ops_compile_device_code(infiniops_cuda_kernels
  COMMAND ${device_compiler} "-I${INFINI_OPS_SDK}/include" -D${vendor}
  SOURCES copy.cu ${device_sources})

if(WITH_CUDNN OR (INFINI_OPS_BUILD_CUDNN_TESTS AND INFINI_OPS_ACCELERATOR STREQUAL "nvidia"))
  add_subdirectory(cudnn)
endif()
