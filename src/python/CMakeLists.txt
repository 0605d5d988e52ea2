# scikit-build-core sets the last one for a wheel on the stable ABI.
find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})

# The folder of a package, found without importing it; empty if the interpreter lacks it.
function(locate_package name out)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
      "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${out} "${folder}" PARENT_SCOPE)
endfunction()

locate_package(nanobind nanobind_folder)
locate_package(tvm_ffi tvm_ffi_folder)
locate_package(torch torch_folder)
# PyTorch's copy serves `make gpu` on a machine that has no network.
find_path(dlpack_folder dlpack.h NO_DEFAULT_PATH NO_CACHE
  PATHS "${tvm_ffi_folder}/include/dlpack" "${torch_folder}/include/ATen")
if(NOT nanobind_folder OR NOT dlpack_folder)
  message(FATAL_ERROR "The bindings need nanobind and dlpack.h. Run: "
                      "${Python_EXECUTABLE} -m pip install nanobind apache-tvm-ffi")
endif()
file(STRINGS "${dlpack_folder}/dlpack.h" has_exchange_api REGEX "DLPackExchangeAPI")
if(NOT has_exchange_api)
  message(FATAL_ERROR "${dlpack_folder}/dlpack.h is too old. The bindings need that of "
                      "apache-tvm-ffi 0.1.6 or PyTorch 2.10, or a later one. Run: "
                      "${Python_EXECUTABLE} -m pip install --upgrade apache-tvm-ffi")
endif()
find_package(nanobind CONFIG REQUIRED PATHS "${nanobind_folder}/cmake" NO_DEFAULT_PATH)

nanobind_add_module(_native STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  attributes.cc call.cc declarations.cc devices.cc dlpack.cc invoke.cc module.cc numpy.cc
  operators.cc overloads.cc packed_weight.cc scalars.cc torch.cc torch_routes.cc)
target_include_directories(_native SYSTEM PRIVATE "${dlpack_folder}")
target_link_libraries(_native PRIVATE infiniops_flags ${CMAKE_DL_LIBS})
infini_ops_link_contents(_native)
infini_ops_compile_together(_native)
infini_ops_name_operators(declarations.cc ${INFINI_OPS_SELECTED})
if(WITH_CPU)
  set_property(SOURCE module.cc PROPERTY COMPILE_DEFINITIONS INFINI_OPS_WITH_CPU)
endif()

# The build tree holds the whole package, ready for PYTHONPATH=BUILD/python.
set(package "${PROJECT_BINARY_DIR}/python/infini/ops")
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
set(sources "${PROJECT_SOURCE_DIR}/python/infini/ops")
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE "${sources}"
  "${sources}/*.py" "${sources}/py.typed")
foreach(file IN LISTS python_files)
  configure_file("${sources}/${file}" "${package}/${file}" COPYONLY)
endforeach()
set(stub_writer "${PROJECT_SOURCE_DIR}/tools/write_stubs.py")
# It imports the module, perhaps on a machine that has a vendor's SDK and not its driver.
get_property(driver_stub GLOBAL PROPERTY INFINI_OPS_DRIVER_STUB_FOLDER)
if(driver_stub)
  string(JOIN : library_path $ENV{LD_LIBRARY_PATH} "${driver_stub}")
  set(with_driver_stub "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${library_path}")
endif()
add_custom_command(OUTPUT "${package}/_native.pyi" DEPENDS _native "${stub_writer}"
  COMMAND ${with_driver_stub} "${Python_EXECUTABLE}" "${stub_writer}" "${package}/_native.pyi"
  WORKING_DIRECTORY "${PROJECT_BINARY_DIR}/python" VERBATIM)
add_custom_target(infiniops_stubs ALL DEPENDS "${package}/_native.pyi")

# The prefix is the namespace package's folder, SITE/infini.
install(TARGETS _native LIBRARY DESTINATION ops)
install(FILES "${package}/_native.pyi" DESTINATION ops)
install(DIRECTORY "${sources}/" DESTINATION ops PATTERN __pycache__ EXCLUDE)

# A process loads one libgomp.so.1, whoever asks first, so our copy keeps that name. The module
# prefers that of a PyTorch beside it, which may be newer, and then that of a conda environment.
if(INFINI_OPS_BUNDLE_OPENMP)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libgomp.so.1
    OUTPUT_VARIABLE libgomp OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH "${libgomp}" libgomp)
  install(PROGRAMS "${libgomp}" DESTINATION ops/openmp RENAME libgomp.so.1)
  set_property(TARGET _native APPEND PROPERTY INSTALL_RPATH
    $ORIGIN/../../torch/lib $ORIGIN/../../../../../conda-meta/../lib $ORIGIN/openmp)
endif()

# The module looks for the PyTorch plug-in beside itself.
if(WITH_TORCH)
  add_custom_target(infiniops_aten_in_package ALL COMMENT "Copying the PyTorch plug-in"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different $<TARGET_FILE:infiniops_aten> "${package}")
  install(TARGETS infiniops_aten LIBRARY DESTINATION ops)
endif()
