# The providers, which are part of the library and know nothing of PyTorch but its version.
infini_ops_add_objects(infiniops_aten_loader loader.cc)
infini_ops_link(${CMAKE_DL_LIBS})
infini_ops_register(RegisterAten infiniops_aten_loader)

set(devices "")
if(WITH_CPU)
  list(APPEND devices kCpu)
endif()
if(INFINI_OPS_ACCELERATOR MATCHES "^(.)(.*)$")
  string(TOUPPER ${CMAKE_MATCH_1} initial)
  list(APPEND devices k${initial}${CMAKE_MATCH_2})
endif()
list(JOIN devices "," devices)
target_compile_definitions(infiniops_aten_loader PRIVATE
  "INFINI_OPS_BUILT_DEVICES=${devices}"
  "INFINI_OPS_TORCH_VERSION=\"${INFINI_OPS_TORCH_VERSION}\""
  "INFINI_OPS_TORCH_VERSION_FILE=\"${INFINI_OPS_TORCH_VERSION_FILE}\"")

# The plug-in that they load.
infini_ops_operator_sources(operator_sources)
add_library(infiniops_aten MODULE
  activate.cc error_flags.cc float8.cc indexing.cc kernels.cc launch.cc numbers.cc rotate.cc
  views.cc ${operator_sources})
get_source_file_property(built_operators providers.cc COMPILE_DEFINITIONS)
set_source_files_properties(kernels.cc PROPERTIES COMPILE_DEFINITIONS "${built_operators}")
# It only strings PyTorch's calls together, so more optimisation buys nothing for its time.
target_compile_options(infiniops_aten PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(infiniops_aten SYSTEM PRIVATE "${INFINI_OPS_TORCH_ROOT}/include")
target_compile_definitions(infiniops_aten PRIVATE _GLIBCXX_USE_CXX11_ABI=${INFINI_OPS_TORCH_ABI})
target_link_libraries(infiniops_aten PRIVATE infiniops_flags
  "${INFINI_OPS_TORCH_ROOT}/lib/libtorch_cpu.so" "${INFINI_OPS_TORCH_ROOT}/lib/libc10.so")
# It can't call back into the library, whose symbols Python loads privately.
target_link_options(infiniops_aten PRIVATE LINKER:--no-undefined)
set_target_properties(infiniops_aten PROPERTIES
  # Beside libinfiniops, where the loader looks.
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/src"
  # It binds to the PyTorch that the process already has, wherever that is.
  SKIP_BUILD_RPATH ON
  # PyTorch's headers are nearly all of the compile time, so they are read once.
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)
