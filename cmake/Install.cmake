include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/InfiniOps")
get_target_property(library_type infiniops TYPE)
configure_package_config_file(cmake/InfiniOpsConfig.cmake.in InfiniOpsConfig.cmake
  INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(InfiniOpsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS infiniops EXPORT InfiniOpsTargets)
if(WITH_TORCH)
  install(TARGETS infiniops_aten LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
install(DIRECTORY include/ TYPE INCLUDE)
# The upstream's headers have names as common as config.h. So that our target can keep them off its
# users' path, it reaches ours through a folder that holds nothing else.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
file(CREATE_LINK ../infini "${PROJECT_BINARY_DIR}/links/infini" SYMBOLIC)
install(FILES "${PROJECT_BINARY_DIR}/links/infini" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/InfiniOps")
if(INFINI_OPS_UPSTREAM_HEADERS)
  list(TRANSFORM operators PREPEND base/ OUTPUT_VARIABLE forwarders)
  foreach(name IN ITEMS config data_type device handle operator tensor LISTS forwarders)
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/forwarders/${name}.h"
      CONTENT "// For programs written for the upstream InfiniOps.\n#include <infini/ops.h>\n")
  endforeach()
  install(DIRECTORY "${PROJECT_BINARY_DIR}/forwarders/" TYPE INCLUDE)
endif()
install(EXPORT InfiniOpsTargets NAMESPACE InfiniOps:: DESTINATION "${package_dir}")
install(FILES "${PROJECT_BINARY_DIR}/InfiniOpsConfig.cmake"
              "${PROJECT_BINARY_DIR}/InfiniOpsConfigVersion.cmake"
        DESTINATION "${package_dir}")
