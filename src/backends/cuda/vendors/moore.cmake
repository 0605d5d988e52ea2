infini_ops_find_sdk(VARIABLES MUSA_ROOT MUSA_HOME MUSA_PATH
  DEFAULT /usr/local/musa HEADER include/musa_runtime.h)
infini_ops_link_sdk(NAMES musart mublas musa PATHS "${INFINI_OPS_SDK}/lib")

set(MOORE_ARCH "mp_22;mp_31" CACHE STRING "The Moore Threads architectures")
list(TRANSFORM MOORE_ARCH PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
# mcc does not always find the host compiler's C++ library by itself.
set(host_headers ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(FILTER host_headers INCLUDE REGEX "/c\\+\\+/")
list(TRANSFORM host_headers PREPEND -I)
set(device_compiler "${INFINI_OPS_SDK}/bin/mcc" -x musa ${architectures} ${host_headers}
  -fPIC -ffp-contract=off)
