# Finds a vendor's SDK, and compiles device code with its compiler.

# infini_ops_find_sdk(VARIABLES names... DEFAULT dir HEADER file): sets INFINI_OPS_SDK to the first
# of those CMake or environment variables that is set, or else to the default. HEADER, relative to
# it, must exist.
function(infini_ops_find_sdk)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "DEFAULT;HEADER" "VARIABLES")
  set(roots "")
  foreach(variable IN LISTS arg_VARIABLES)
    list(APPEND roots ${${variable}})
  endforeach()
  foreach(variable IN LISTS arg_VARIABLES)
    list(APPEND roots $ENV{${variable}})
  endforeach()
  list(APPEND roots "${arg_DEFAULT}")
  list(GET roots 0 root)
  file(GLOB header "${root}/${arg_HEADER}")
  if(NOT header)
    list(GET arg_VARIABLES 0 variable)
    string(TOUPPER "WITH_${INFINI_OPS_ACCELERATOR}" switch)
    message(FATAL_ERROR "The ${INFINI_OPS_ACCELERATOR} SDK is not in ${root}: it has no "
                        "${arg_HEADER}. Set ${variable} to its root, or pass -D${switch}=OFF.")
  endif()
  set(INFINI_OPS_SDK "${root}" PARENT_SCOPE)
endfunction()

# infini_ops_find_cuda(): the same for NVIDIA's toolkit.
macro(infini_ops_find_cuda)
  find_program(nvcc_on_path nvcc NO_CACHE)
  set(default_root /usr/local/cuda)
  if(nvcc_on_path)
    file(REAL_PATH "${nvcc_on_path}" nvcc_on_path)
    cmake_path(SET default_root NORMALIZE "${nvcc_on_path}/../..")
  endif()
  infini_ops_find_sdk(VARIABLES CUDAToolkit_ROOT CUDA_HOME CUDA_PATH
    DEFAULT "${default_root}" HEADER include/cublasLt.h)
endmacro()

# infini_ops_link_sdk(NAMES libraries... PATHS folders...): the library links with each of them.
function(infini_ops_link_sdk)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "NAMES;PATHS")
  foreach(name IN LISTS arg_NAMES)
    find_library(path_of_${name} ${name} PATHS ${arg_PATHS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
    infini_ops_link("${path_of_${name}}")
    # By itself, CMake leaves an SDK inside the source tree out of the installed RPATH.
    cmake_path(GET path_of_${name} PARENT_PATH folder)
    set_property(GLOBAL APPEND PROPERTY INFINI_OPS_SDK_FOLDERS "${folder}")
  endforeach()
endfunction()

# infini_ops_build_without_driver(NAME library DRIVER folder STUBS folders...): the SDK's stub of a
# driver's library serves while we link programs and import the module. It stays out of the RPATH,
# which would load it on a machine that has the driver.
function(infini_ops_build_without_driver)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;DRIVER" "STUBS")
  find_library(stub ${arg_NAME} PATHS ${arg_STUBS} NO_DEFAULT_PATH NO_CACHE)
  if(NOT stub)
    list(JOIN arg_STUBS ", " folders)
    message(FATAL_ERROR "There is no driver in ${arg_DRIVER}, and no stub of its "
                        "lib${arg_NAME}.so in ${folders}.")
  endif()
  # By itself: beside it lie stubs of the SDK's own libraries.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/driver_stub")
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK "${stub}" "${folder}/lib${arg_NAME}.so" SYMBOLIC)
  set_property(GLOBAL PROPERTY INFINI_OPS_DRIVER_STUB_FOLDER "${folder}")
  set_property(GLOBAL APPEND PROPERTY INFINI_OPS_SDK_FOLDERS "${arg_DRIVER}")
endfunction()

# infini_ops_compile_device_code(NAME COMMAND compiler flags... SOURCES files...): makes them part
# of the library. A custom command serves every vendor; CMake's CUDA language suits only some.
function(infini_ops_compile_device_code name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;SOURCES")
  set(programs ${arg_COMMAND})
  list(FILTER programs INCLUDE REGEX "^/")
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE label)
    string(MAKE_C_IDENTIFIER "${label}" stem)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${stem}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND ${arg_COMMAND} -std=c++17 -O3
              "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/src"
              -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" ${programs}
      DEPFILE "${object}.d"
      COMMENT "Building device code ${label}"
      VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  add_custom_target(${name} DEPENDS ${objects})
  set_source_files_properties(${objects} PROPERTIES GENERATED ON)
  target_sources(infiniops_contents INTERFACE ${objects})
  add_dependencies(infiniops_contents ${name})
endfunction()
