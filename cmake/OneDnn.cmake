# Settles WITH_ONEDNN, and finds INFINI_OPS_ONEDNN_INCLUDE_DIR and _LIBRARY. oneDNN's own CMake
# package is not used: Debian's demands OpenCL's headers.

function(infini_ops_find_onednn)
  if(NOT WITH_CPU OR NOT "gemm" IN_LIST INFINI_OPS_KERNELS)
    set(obstacle "the build has no products on the CPU" PARENT_SCOPE)
    return()
  endif()

  find_path(INFINI_OPS_ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl_version.h)
  find_library(INFINI_OPS_ONEDNN_LIBRARY dnnl)
  mark_as_advanced(INFINI_OPS_ONEDNN_INCLUDE_DIR INFINI_OPS_ONEDNN_LIBRARY)
  set(header "${INFINI_OPS_ONEDNN_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h")
  set(library "${INFINI_OPS_ONEDNN_LIBRARY}")
  if(NOT EXISTS "${header}" OR NOT EXISTS "${library}")
    set(obstacle "oneDNN was not found. Install it, or add its root to CMAKE_PREFIX_PATH"
      PARENT_SCOPE)
    return()
  endif()

  file(STRINGS "${header}" lines REGEX "^#define DNNL_VERSION_M(AJ|IN)OR")
  string(REGEX MATCHALL "[0-9]+" version "${lines}")
  list(JOIN version . version)
  if(version VERSION_LESS 2.6 OR version VERSION_GREATER_EQUAL 4)
    set(obstacle "oneDNN is ${version}; expected 2.6 to 3.x" PARENT_SCOPE)
    return()
  endif()

  # On another runtime it would start a second pool of threads, inside ours.
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${library}" OUTPUT_VARIABLE dynamic ERROR_QUIET)
  string(REGEX MATCH "NEEDED +lib(gomp|omp|iomp5)\\." needed "${dynamic}")
  if(NOT needed OR NOT CMAKE_MATCH_1 IN_LIST OpenMP_CXX_LIB_NAMES)
    set(obstacle "${library} is not a shared library on this compiler's OpenMP runtime"
      PARENT_SCOPE)
    return()
  endif()

  message(STATUS "InfiniOps: oneDNN ${version} in ${library}")
  set(obstacle "" PARENT_SCOPE)
endfunction()

infini_ops_settle_provider(WITH_ONEDNN infini_ops_find_onednn)
