# The stand-in of Huawei's CANN.

configure_file(headers/acl.h ${SDK}/include/acl/acl.h COPYONLY)
configure_file(headers/acl_meta.h ${SDK}/include/aclnn/acl_meta.h COPYONLY)
include_directories(SYSTEM ${SDK}/include)

# Declares aclnnNAME in one of CANN's headers. The rest are its first phase's own parameters, with T
# for an input tensor and S for a scalar.
function(ascend_operator header NAME)
  list(TRANSFORM ARGN REPLACE "^T " "const aclTensor* ")
  list(TRANSFORM ARGN REPLACE "^S " "const aclScalar* ")
  list(JOIN ARGN ", " PARAMETERS)
  string(CONFIGURE "${operator_template}" text @ONLY)
  set(text_of_${header} "${text_of_${header}}${text}" PARENT_SCOPE)
  set(headers ${headers} ${header} PARENT_SCOPE)
endfunction()

file(READ headers/operator.h.in operator_template)
set(out "aclTensor* out")
set(math "int8_t cubeMathType")
ascend_operator(add Add "T self" "T other" "S alpha" ${out})
ascend_operator(add Adds "T self" "S other" "S alpha" ${out})
ascend_operator(addmm Addmm "T self" "T mat1" "T mat2" "S beta" "S alpha" ${out} ${math})
ascend_operator(baddbmm Baddbmm "T self" "T batch1" "T batch2" "S beta" "S alpha" ${out} ${math})
ascend_operator(batch_matmul BatchMatMul "T self" "T mat2" ${out} ${math})
ascend_operator(copy InplaceCopy "aclTensor* selfRef" "T src")
ascend_operator(div Div "T self" "T other" ${out})
ascend_operator(erfc Erfc "T self" ${out})
ascend_operator(exp Exp "T self" ${out})
ascend_operator(flip Flip "T self" "const aclIntArray* dims" ${out})
ascend_operator(gelu_v2 GeluV2 "T x" "int64_t approximate" "aclTensor* y")
ascend_operator(mm Mm "T self" "T mat2" ${out} ${math})
ascend_operator(mul Mul "T self" "T other" ${out})
ascend_operator(mul Muls "T self" "S other" ${out})
ascend_operator(threshold Threshold "T self" "S threshold" "S value" ${out})
ascend_operator(zero InplaceZero "aclTensor* selfRef")
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${SDK}/include/aclnnop/aclnn_${header}.h CONTENT "${text_of_${header}}")
endforeach()

function(ascend_hal target folder is_real)
  add_library(${target} SHARED driver.cc)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE STANDIN_DRIVER_IS_REAL=${is_real})
  set_target_properties(
    ${target} PROPERTIES OUTPUT_NAME ascend_hal LIBRARY_OUTPUT_DIRECTORY ${SDK}/${folder}
  )
endfunction()

ascend_hal(driver driver/lib64/driver true)
ascend_hal(driver_stub ${CMAKE_SYSTEM_PROCESSOR}-linux/devlib false)

standin_library(ascendcl lib64 runtime.cc)
standin_library(nnopbase lib64 descriptors.cc executor.cc view.cc)
standin_library(opapi lib64 elementwise.cc products.cc)
target_link_libraries(ascendcl PRIVATE driver)
target_link_libraries(nnopbase PUBLIC ascendcl)
target_link_libraries(opapi PUBLIC nnopbase)
# The runtime does not know where the driver is: the RPATH of whatever loads it has to say.
add_link_options(LINKER:--disable-new-dtags)
target_link_options(ascendcl PRIVATE LINKER:--disable-new-dtags)
set_target_properties(ascendcl PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${SDK})

add_executable(standin_test tests/executor_test.cc tests/operators_test.cc tests/runtime_test.cc)
target_compile_options(standin_test PRIVATE -O0)
target_link_libraries(standin_test PRIVATE opapi driver GTest::gmock_main)
add_test(NAME standin_test COMMAND standin_test)
