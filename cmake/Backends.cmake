# What the CMakeLists.txt of a back end is written with.

# How all of our own sources are compiled.
add_library(infiniops_flags INTERFACE)
target_include_directories(infiniops_flags INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
# Kernels fuse a multiply and an add only where they say so: the bits must not depend on inlining.
target_compile_options(infiniops_flags INTERFACE
  -Wall -Wextra -ffp-contract=off $<$<BOOL:${INFINI_OPS_WARNINGS_AS_ERRORS}>:-Werror>)

# The library's objects and what they link with. Both libinfiniops and the Python module take them
# in whole, so the module needs no RUNPATH to find a library of ours.
add_library(infiniops_contents INTERFACE)

# infini_ops_compile_together(TARGET): most sources are far shorter than the headers they read.
function(infini_ops_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)
endfunction()

# infini_ops_add_objects(NAME SOURCES...): an object library that is part of the library.
function(infini_ops_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE infiniops_flags)
  target_sources(infiniops_contents INTERFACE $<TARGET_OBJECTS:${name}>)
  infini_ops_compile_together(${name})
endfunction()

# infini_ops_link(LIBRARIES...): what the library needs at link time, as imported targets or paths.
function(infini_ops_link)
  set_property(GLOBAL APPEND PROPERTY INFINI_OPS_LIBRARIES ${ARGN})
endfunction()

# infini_ops_settle_provider(SWITCH FINDER): turns a switch that may be AUTO into ON or OFF. FINDER
# is a function that sets `obstacle` to why the provider can't be built, or to nothing.
macro(infini_ops_settle_provider switch finder)
  if(${switch} STREQUAL "AUTO" AND NOT AUTO_DETECT_BACKENDS)
    set(${switch} OFF)
  elseif(${switch})
    cmake_language(CALL ${finder})
    if(NOT obstacle)
      set(${switch} ON)
    elseif(${switch} STREQUAL "AUTO")
      set(${switch} OFF)
    else()
      message(FATAL_ERROR "${switch} is on, but ${obstacle}.")
    endif()
  endif()
endmacro()

# infini_ops_operator_sources(OUT): this back end's ops/NAME.* and ops/NAME/*, for the kernels
# of the selected operators, less the headers.
function(infini_ops_operator_sources out)
  set(sources "")
  foreach(name IN LISTS INFINI_OPS_KERNELS)
    file(GLOB found CONFIGURE_DEPENDS "ops/${name}.*" "ops/${name}/*")
    list(APPEND sources ${found})
  endforeach()
  list(FILTER sources EXCLUDE REGEX "\\.h$")
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# infini_ops_register(FUNCTION TARGET): names a back end's function of backends.h, which is in the
# providers.cc of TARGET. Back ends registered earlier are preferred.
function(infini_ops_register function target)
  set_property(GLOBAL APPEND PROPERTY INFINI_OPS_BACKENDS ${function})
  target_sources(${target} PRIVATE providers.cc)
  set(names "")
  foreach(name IN LISTS INFINI_OPS_SELECTED)
    file(GLOB kernel "ops/${kernel_of_${name}}.*" "ops/${kernel_of_${name}}/*")
    if(kernel)
      list(APPEND names ${name})
    endif()
  endforeach()
  infini_ops_name_operators(providers.cc ${names})
endfunction()

# infini_ops_name_operators(SOURCE NAMES...): in that source, IsBuilt holds for those operators.
function(infini_ops_name_operators source)
  list(JOIN ARGN "\",\"" names)
  set_property(SOURCE ${source} APPEND PROPERTY
    COMPILE_DEFINITIONS "INFINI_OPS_BUILT_OPERATORS=\"${names}\"")
endfunction()

# Vendors' libraries are found through an RPATH. Unlike a RUNPATH, it leaves the interpreter's own
# search path in force, which conda relies on for libstdc++ and OpenMP.
function(infini_ops_link_contents target)
  get_property(libraries GLOBAL PROPERTY INFINI_OPS_LIBRARIES)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:infiniops_contents> ${libraries})
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  get_property(sdk_folders GLOBAL PROPERTY INFINI_OPS_SDK_FOLDERS)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${sdk_folders})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  get_property(stub_folder GLOBAL PROPERTY INFINI_OPS_DRIVER_STUB_FOLDER)
  if(stub_folder)
    target_link_options(${target} PUBLIC "$<BUILD_INTERFACE:LINKER:-rpath-link,${stub_folder}>")
  endif()
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/VendorSdk.cmake")
