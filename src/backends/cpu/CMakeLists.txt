infini_ops_operator_sources(operator_sources)
set(simd_sources ${operator_sources})
list(FILTER simd_sources INCLUDE REGEX "\\.simd\\.cc$")
list(FILTER operator_sources EXCLUDE REGEX "\\.simd\\.cc$")

infini_ops_add_objects(infiniops_cpu
  elementwise.cc isa.cc process.cc scratch.cc threads.cc ${operator_sources})
target_link_libraries(infiniops_cpu PRIVATE OpenMP::OpenMP_CXX)
infini_ops_link(OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
infini_ops_register(RegisterCpu infiniops_cpu)

# They take as long as all the other kernels together.
set(quantised_sources quantised/float_kernel.simd.cc quantised/product.simd.cc)
set_source_files_properties(ops/gemm/gemm.simd.cc quantised/int8_kernel.simd.cc ${quantised_sources}
  ops/cutlass_scaled_mm/dots.simd.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if("gemm" IN_LIST INFINI_OPS_KERNELS)
  list(APPEND simd_sources quantised/int8_kernel.simd.cc ${quantised_sources})
  target_sources(infiniops_cpu PRIVATE quantised/pack.cc)
endif()

# Or no loop over a function of the standard library becomes vector instructions.
set_source_files_properties(ops/maths.simd.cc PROPERTIES
  COMPILE_OPTIONS "-fopenmp-simd;-fno-math-errno;-fno-trapping-math")

# In every build type, or the vector layer is a call for each instruction.
set(INFINI_OPS_KERNEL_OPTIMISATION -O2 CACHE STRING "How the CPU's kernels are optimised")
mark_as_advanced(INFINI_OPS_KERNEL_OPTIMISATION)

# add_isa(NAME BASE SOURCES FLAGS...) compiles the sources for a row of the table in isa.h.
function(add_isa name base sources)
  infini_ops_add_objects(infiniops_cpu_${name} ${sources})
  target_compile_definitions(infiniops_cpu_${name} PRIVATE INFINI_OPS_ISA=${name}
    INFINI_OPS_ISA_NAME="${name}" INFINI_OPS_ISA_HEADER="backends/cpu/simd/${base}.h")
  target_compile_options(infiniops_cpu_${name} PRIVATE ${INFINI_OPS_KERNEL_OPTIMISATION} ${ARGN})
endfunction()

# The same for an ISA that only adds a dot instruction to its base.
function(add_dot_isa name base sources)
  if("gemm" IN_LIST INFINI_OPS_KERNELS)
    add_isa(${name} ${base} "${sources}" ${ARGN})
  endif()
endfunction()

set(int8_sources quantised/int8_kernel.simd.cc)
if("cutlass_scaled_mm" IN_LIST INFINI_OPS_KERNELS)
  list(APPEND int8_sources ops/cutlass_scaled_mm/dots.simd.cc)
endif()

# Slowest first: where several objects hold a copy of an inline function from outside the ISA's
# namespace, the linker keeps the first, which must run on every machine.
add_isa(portable portable "${simd_sources}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mf16c)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mbmi2)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
    # Its own intrinsics set these off (GCC bug 105593).
    list(APPEND avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
  add_isa(avx2 avx2 "${simd_sources}" ${avx2})
  add_dot_isa(avx_vnni avx2 "${int8_sources}" ${avx2} -mavxvnni)
  add_isa(avx512 avx512 "${simd_sources}" ${avx512})
  add_dot_isa(avx512_vnni avx512 "${int8_sources}" ${avx512} -mavx512vnni)
  add_dot_isa(avx512_bf16 avx512 ops/gemm/gemm.simd.cc ${avx512} -mavx512bf16)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_isa(neon neon "${simd_sources}")
  add_dot_isa(neon_dot neon "${int8_sources}" -march=armv8.2-a+dotprod)
  add_dot_isa(neon_i8mm neon "${int8_sources}" -march=armv8.2-a+dotprod+i8mm)
endif()
