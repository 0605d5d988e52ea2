# These two need no cuDNN, so a stand-in can test them.
infini_ops_add_objects(infiniops_cudnn_shape shape.cc)
infini_ops_compile_device_code(infiniops_cudnn_guards
  COMMAND ${device_compiler} "-I${INFINI_OPS_SDK}/include" -D${vendor}
  SOURCES guards.cu)
if(NOT WITH_CUDNN)
  return()
endif()

infini_ops_add_objects(infiniops_cudnn graph.cc providers.cc)
target_compile_definitions(infiniops_cudnn PRIVATE
  ${vendor} CUDNN_FRONTEND_SKIP_JSON_LIB NV_CUDNN_FRONTEND_USE_DYNAMIC_LOADING)
target_include_directories(infiniops_cudnn SYSTEM PRIVATE "${INFINI_OPS_CUDNN_FRONTEND_INCLUDE_DIR}"
  "${INFINI_OPS_CUDNN_INCLUDE_DIR}" "${INFINI_OPS_SDK}/include")
# The front end is nearly all of the compile time, and nearly all of it only plans.
target_compile_options(infiniops_cudnn PRIVATE $<$<CONFIG:Release>:-O1>)
infini_ops_link(${CMAKE_DL_LIBS})
cmake_path(SET library_folder NORMALIZE "${INFINI_OPS_CUDNN_INCLUDE_DIR}/../lib")
if(EXISTS "${library_folder}/libcudnn.so.9")
  set_property(GLOBAL APPEND PROPERTY INFINI_OPS_SDK_FOLDERS "${library_folder}")
endif()
set_property(GLOBAL APPEND PROPERTY INFINI_OPS_BACKENDS RegisterCudnn)
infini_ops_name_operators(providers.cc ${INFINI_OPS_SELECTED})
