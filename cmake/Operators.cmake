# Lists the `operators`, and sets `kernel_of_NAME` for each.

set(operators "")
set(headers "${PROJECT_SOURCE_DIR}/include/infini/ops")

# The operators whose names stand in a header, as `kName` or as the second argument of a macro.
function(infini_ops_read_operators header kernel)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  string(REGEX MATCHALL "(kName =|(ALIAS|ROW)\\([ \n]*[A-Za-z0-9]+,)[ \n]+\"[a-z0-9_]+\"" found "${text}")
  list(TRANSFORM found REPLACE ".*\"(.+)\"" "\\1")
  foreach(name IN LISTS found)
    set(kernel_of_${name} ${kernel} PARENT_SCOPE)
  endforeach()
  set(operators ${operators} ${found} PARENT_SCOPE)
endfunction()

# Operators that share a kernel have their checks in a folder of its name.
file(GLOB_RECURSE checks CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src/ops"
  "${PROJECT_SOURCE_DIR}/src/ops/*.cc")
list(FILTER checks EXCLUDE REGEX "^deprecated/")
foreach(check IN LISTS checks)
  cmake_path(GET check STEM name)
  if(EXISTS "${headers}/operators/${name}.h")
    string(REGEX MATCH "^[^./]+" kernel "${check}")
    infini_ops_read_operators("${headers}/operators/${name}.h" ${kernel})
  endif()
endforeach()

file(GLOB named_after_kernels CONFIGURE_DEPENDS "${headers}/deprecated/*.h" "${headers}/maths.h")
foreach(header IN LISTS named_after_kernels)
  cmake_path(GET header STEM kernel)
  infini_ops_read_operators("${header}" ${kernel})
endforeach()
list(SORT operators)
