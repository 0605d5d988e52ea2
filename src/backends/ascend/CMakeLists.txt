infini_ops_find_sdk(
  VARIABLES ASCEND_HOME_PATH
  DEFAULT /usr/local/Ascend/ascend-toolkit/latest
  HEADER include/acl/acl.h)

infini_ops_operator_sources(operator_sources)
infini_ops_add_objects(infiniops_ascend
  activate.cc descriptors.cc runtime.cc staging.cc status.cc ${operator_sources})
target_include_directories(infiniops_ascend SYSTEM PRIVATE
  "${INFINI_OPS_SDK}/include" "${INFINI_OPS_SDK}/include/aclnn")
infini_ops_register(RegisterAscend infiniops_ascend)

infini_ops_link_sdk(NAMES opapi nnopbase ascendcl PATHS "${INFINI_OPS_SDK}/lib64")

# Those need the driver's library in order to load.
set(INFINI_OPS_ASCEND_DRIVER /usr/local/Ascend/driver/lib64/driver
  CACHE PATH "The folder of the Ascend driver's libascend_hal.so")
if(EXISTS "${INFINI_OPS_ASCEND_DRIVER}/libascend_hal.so")
  infini_ops_link_sdk(NAMES ascend_hal PATHS "${INFINI_OPS_ASCEND_DRIVER}")
else()
  set(devlib "${INFINI_OPS_SDK}/${CMAKE_SYSTEM_PROCESSOR}-linux/devlib")
  infini_ops_build_without_driver(NAME ascend_hal DRIVER "${INFINI_OPS_ASCEND_DRIVER}"
    STUBS "${devlib}" "${devlib}/linux/${CMAKE_SYSTEM_PROCESSOR}"
          "${INFINI_OPS_SDK}/runtime/lib64/stub")
endif()
