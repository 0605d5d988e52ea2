infini_ops_find_sdk(VARIABLES COREX_ROOT DEFAULT /usr/local/corex HEADER include/cublas_v2.h)
infini_ops_link_sdk(NAMES cudart cublas PATHS "${INFINI_OPS_SDK}/lib64")

set(ILUVATAR_ARCH ivcore20 CACHE STRING "The Iluvatar architecture; ivcore11 for the BI-V150")
set(device_compiler "${INFINI_OPS_SDK}/bin/clang++" -x ivcore --cuda-gpu-arch=${ILUVATAR_ARCH}
  "--cuda-path=${INFINI_OPS_SDK}" -D__ILUVATAR__ -fPIC -ffp-contract=off)
