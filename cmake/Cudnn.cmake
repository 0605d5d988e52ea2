# Settles WITH_CUDNN, and finds INFINI_OPS_CUDNN_INCLUDE_DIR and _FRONTEND_INCLUDE_DIR. The library
# is loaded when it is first used, so only headers are needed.

infini_ops_switch(WITH_CUDNN "Build the cuDNN provider")
option(INFINI_OPS_BUILD_CUDNN_TESTS "With NVIDIA's back end, build that provider's C++ tests" OFF)

function(infini_ops_find_cudnn)
  if(NOT INFINI_OPS_ACCELERATOR STREQUAL "nvidia" OR NOT "attention" IN_LIST INFINI_OPS_KERNELS)
    set(obstacle "the build has no attention on NVIDIA" PARENT_SCOPE)
    return()
  endif()

  infini_ops_find_cuda()
  find_path(INFINI_OPS_CUDNN_INCLUDE_DIR cudnn_version.h HINTS "${INFINI_OPS_SDK}/include")
  find_path(INFINI_OPS_CUDNN_FRONTEND_INCLUDE_DIR cudnn_frontend_version.h)
  mark_as_advanced(INFINI_OPS_CUDNN_INCLUDE_DIR INFINI_OPS_CUDNN_FRONTEND_INCLUDE_DIR)
  set(obstacle "" PARENT_SCOPE)
  infini_ops_require_header(cuDNN "${INFINI_OPS_CUDNN_INCLUDE_DIR}/cudnn_version.h" 9.19 10)
  infini_ops_require_header("cuDNN's front end"
    "${INFINI_OPS_CUDNN_FRONTEND_INCLUDE_DIR}/cudnn_frontend_version.h" 1.35 2)
endfunction()

macro(infini_ops_require_header name header oldest too_new)
  if(NOT EXISTS "${header}")
    set(obstacle "${name} was not found. Install it, or add its root to CMAKE_PREFIX_PATH"
      PARENT_SCOPE)
    return()
  endif()
  file(STRINGS "${header}" lines REGEX "^#define CUDNN_(FRONTEND_)?M(AJ|IN)OR(_VERSION)? ")
  string(REGEX MATCHALL "[0-9]+" version "${lines}")
  list(JOIN version . version)
  if(version VERSION_LESS ${oldest} OR version VERSION_GREATER_EQUAL ${too_new})
    set(obstacle "${name} is ${version}; expected ${oldest} or later, below ${too_new}" PARENT_SCOPE)
    return()
  endif()
  message(STATUS "InfiniOps: ${name} ${version}")
endmacro()

infini_ops_settle_provider(WITH_CUDNN infini_ops_find_cudnn)
