infini_ops_add_objects(infiniops_repack gguf.cc groups.cc matrix.cc quantise.cc)
if(NOT WITH_CPU)
  target_sources(infiniops_repack PRIVATE without_cpu.cc)
endif()
