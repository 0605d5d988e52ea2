infini_ops_find_sdk(VARIABLES MACA_PATH MACA_HOME MACA_ROOT
  DEFAULT /opt/maca HEADER include/mcr/mc_runtime.h)
infini_ops_link_sdk(NAMES mcruntime mcblas PATHS "${INFINI_OPS_SDK}/lib")

set(METAX_ARCH xcore1000 CACHE STRING "The MetaX architecture; xcore1500 for the C600")
set(device_compiler "${INFINI_OPS_SDK}/mxgpu_llvm/bin/mxcc" -x maca --offload-arch=${METAX_ARCH}
  -fPIC -ffp-contract=off)
