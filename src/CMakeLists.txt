# The checks of every operator are always built: INFINI_OPS_OPS selects kernels.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cc ops/*.cc)
infini_ops_add_objects(infiniops_core ${sources} backends/backends.cc)
set_property(SOURCE core/settings.cc PROPERTY
  COMPILE_DEFINITIONS "INFINI_OPS_VERSION=\"${PROJECT_VERSION}\"")

if(WITH_CPU)
  add_subdirectory(backends/cpu)
endif()
if("gemm" IN_LIST INFINI_OPS_KERNELS
   AND (WITH_CPU OR NOT INFINI_OPS_ACCELERATOR MATCHES "^(cambricon|ascend)$"))
  add_subdirectory(backends/quantised)
endif()
if(WITH_ONEDNN)
  add_subdirectory(backends/onednn)
endif()
if(INFINI_OPS_ACCELERATOR)
  add_subdirectory(backends/common)
endif()
if(INFINI_OPS_ACCELERATOR MATCHES "^(cambricon|ascend)$")
  add_subdirectory(backends/${INFINI_OPS_ACCELERATOR})
elseif(INFINI_OPS_ACCELERATOR)
  add_subdirectory(backends/cuda)
endif()
# Last, so that it is the fallback.
if(WITH_TORCH)
  add_subdirectory(backends/aten)
endif()

get_property(backends GLOBAL PROPERTY INFINI_OPS_BACKENDS)
list(JOIN backends "," backends)
set_property(SOURCE backends/backends.cc PROPERTY
  COMPILE_DEFINITIONS "INFINI_OPS_BUILT_BACKENDS=${backends}")

add_library(infiniops)
add_library(InfiniOps::infiniops ALIAS infiniops)
infini_ops_link_contents(infiniops)
target_compile_features(infiniops INTERFACE cxx_std_17)
target_include_directories(infiniops INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/InfiniOps>)
if(SKBUILD)
  set_target_properties(infiniops PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(GENERATE_PYTHON_BINDINGS)
  add_subdirectory(python)
endif()
