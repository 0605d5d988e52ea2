# Included in llama.cpp's own project: its fastest CPU build, and nothing that needs the network.

foreach(option BUILD_SHARED_LIBS GGML_NATIVE GGML_CPU_REPACK GGML_LLAMAFILE GGML_OPENMP)
  set(${option} ON CACHE BOOL "")
endforeach()
foreach(option LLAMA_BUILD_APP LLAMA_BUILD_EXAMPLES LLAMA_BUILD_SERVER LLAMA_BUILD_TESTS
               LLAMA_OPENSSL LLAMA_USE_PREBUILT_UI)
  set(${option} OFF CACHE BOOL "")
endforeach()

# Flags, chat templates and downloads take half of the build, and none of the time that is measured.
foreach(target llama-common cpp-httplib)
  cmake_language(EVAL CODE "cmake_language(DEFER CALL target_compile_options ${target} PRIVATE -O0)")
endforeach()
