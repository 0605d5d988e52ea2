infini_ops_operator_sources(operator_sources)
set(simd_sources ${operator_sources})
list(FILTER simd_sources INCLUDE REGEX "\\.simd\\.cc$")
list(FILTER operator_sources EXCLUDE REGEX "\\.simd\\.cc$")

infini_ops_add_objects(infiniops_cpu
  elementwise.cc isa.cc process.cc scratch.cc threads.cc ${operator_sources})
target_link_libraries(infiniops_cpu PRIVATE OpenMP::OpenMP_CXX)
infini_ops_link(OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
infini_ops_register(RegisterCpu infiniops_cpu)

# It takes as long as all the other kernels together.
set_source_files_properties(ops/gemm/gemm.simd.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# In every build type, or the vector layer is a call for each instruction.
set(INFINI_OPS_KERNEL_OPTIMISATION -O2 CACHE STRING "How the CPU's kernels are optimised")
mark_as_advanced(INFINI_OPS_KERNEL_OPTIMISATION)

set(isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
  set(flags_avx2 -mavx2 -mfma -mf16c)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mbmi2)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
    # Its own intrinsics set these off (GCC bug 105593).
    list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
  if("gemm" IN_LIST INFINI_OPS_KERNELS)
    list(APPEND isas avx512_bf16)
    set(flags_avx512_bf16 ${flags_avx512} -mavx512bf16)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND isas neon)
endif()

# Slowest first: where several objects hold a copy of an inline function from outside the ISA's
# namespace, the linker keeps the first, which must run on every machine.
foreach(isa IN LISTS isas)
  if(isa STREQUAL "avx512_bf16")
    list(FILTER simd_sources INCLUDE REGEX "/gemm\\.simd\\.cc$")
  endif()
  infini_ops_add_objects(infiniops_cpu_${isa} ${simd_sources})
  target_compile_definitions(infiniops_cpu_${isa} PRIVATE
    INFINI_OPS_ISA=${isa} INFINI_OPS_ISA_HEADER="backends/cpu/simd/${isa}.h")
  target_compile_options(infiniops_cpu_${isa} PRIVATE ${INFINI_OPS_KERNEL_OPTIMISATION} ${flags_${isa}})
endforeach()
