infini_ops_find_sdk(VARIABLES DTK_ROOT DEFAULT /opt/dtk HEADER cuda)
# Where DTK keeps its CUDA layer depends on its version.
file(GLOB roots "${INFINI_OPS_SDK}/cuda" "${INFINI_OPS_SDK}/cuda/cuda*")
find_path(cuda_root bin/nvcc PATHS ${roots} NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_program(rocminfo rocminfo HINTS "${INFINI_OPS_SDK}/bin" NO_CACHE)
set(INFINI_OPS_SDK "${cuda_root}")
infini_ops_link_sdk(NAMES cudart cublas PATHS "${cuda_root}/lib64")

set(HYGON_ARCH "" CACHE STRING "The Hygon architecture; by default, that of this machine's card")
if(NOT HYGON_ARCH)
  execute_process(COMMAND "${rocminfo}" OUTPUT_VARIABLE agents ERROR_QUIET)
  if(NOT agents MATCHES "Name: +(gfx[0-9a-f]+)")
    message(FATAL_ERROR "rocminfo shows no Hygon card. Set HYGON_ARCH to the architecture to build "
                        "for, such as gfx906 or gfx936.")
  endif()
  set(HYGON_ARCH ${CMAKE_MATCH_1})
endif()
set(device_compiler "${CMAKE_COMMAND}" -E env "CUDA_PATH=${cuda_root}" "CUDA_HOME=${cuda_root}"
  "PATH=${cuda_root}/bin:$ENV{PATH}" "${cuda_root}/bin/nvcc" -arch=${HYGON_ARCH} -Xcompiler=-fPIC
  -fmad=false)
