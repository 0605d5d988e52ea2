add_library(
  standin SHARED call.cc capture.cc harness.cc memory.cc objects.cc streams.cc workspace.cc
)
target_include_directories(standin PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(standin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${SDK})
