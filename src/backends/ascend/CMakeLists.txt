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
# Those need the driver's library. Never link the toolkit's stub of it: the RPATH would then load
# the stub on a machine that has the driver.
set(driver /usr/local/Ascend/driver/lib64/driver)
if(EXISTS "${driver}")
  infini_ops_link_sdk(NAMES ascend_hal PATHS "${driver}")
endif()
