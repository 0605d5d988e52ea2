infini_ops_add_objects(infiniops_onednn ops/gemm/gemm.cc primitive.cc)
target_include_directories(infiniops_onednn SYSTEM PRIVATE "${INFINI_OPS_ONEDNN_INCLUDE_DIR}")
target_link_libraries(infiniops_onednn PRIVATE OpenMP::OpenMP_CXX)
infini_ops_link("${INFINI_OPS_ONEDNN_LIBRARY}")
infini_ops_register(RegisterOneDnn infiniops_onednn)

# It joins the CPU's kernels, outside their unity files: turning it on recompiles none of them.
foreach(isa portable avx2 avx512 neon)
  if(TARGET infiniops_cpu_${isa})
    target_sources(infiniops_cpu_${isa} PRIVATE ops/gemm/finish.simd.cc)
    set_source_files_properties(ops/gemm/finish.simd.cc TARGET_DIRECTORY infiniops_cpu_${isa}
      PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
