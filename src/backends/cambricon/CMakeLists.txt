set(INFINI_OPS_MLU_ARCH mtp_592 CACHE STRING "The MLU architectures that kernels are compiled for")
infini_ops_find_sdk(VARIABLES NEUWARE_HOME DEFAULT /usr/local/neuware HEADER include/cnnl.h)

infini_ops_operator_sources(host_sources)
if(INFINI_OPS_KERNELS MATCHES "gelu|gemm")
  list(APPEND host_sources activate.mlu)
endif()
set(kernel_sources ${host_sources})
list(FILTER kernel_sources INCLUDE REGEX "\\.mlu$")
list(FILTER host_sources EXCLUDE REGEX "\\.mlu$")

infini_ops_add_objects(infiniops_cambricon
  bang/launch.cc descriptors.cc op_tensor.cc runtime.cc status.cc ${host_sources})
target_include_directories(infiniops_cambricon SYSTEM PRIVATE "${INFINI_OPS_SDK}/include")
infini_ops_link_sdk(NAMES cnnl cnrt PATHS "${INFINI_OPS_SDK}/lib64")
infini_ops_register(RegisterCambricon infiniops_cambricon)

list(TRANSFORM INFINI_OPS_MLU_ARCH PREPEND --bang-mlu-arch= OUTPUT_VARIABLE architectures)
infini_ops_compile_device_code(infiniops_cambricon_kernels
  COMMAND "${INFINI_OPS_SDK}/bin/cncc" ${architectures} "-I${INFINI_OPS_SDK}/include"
          -fPIC -fvisibility=hidden -pthread
  SOURCES copy.mlu ${kernel_sources})
