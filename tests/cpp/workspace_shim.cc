// Lets tests/backends/test_accelerator.py give a call a workspace.

#include <infini/ops.h>

/// `y = a @ b + b` for square matrices that take every other float. False if it fails.
extern "C" bool GemmWithWorkspace(const char* platform, void* a, void* b, void* y, std::size_t size,
                                  void* stream, void* workspace, std::size_t workspace_bytes,
                                  std::size_t index) try {
  namespace ops = infini::ops;
  const auto matrix = [&](void* data) {
    return ops::Tensor(data, {size, size}, ops::DataType::kFloat32,
                       ops::Device::TypeFromString(platform), {2 * size, std::size_t{2}});
  };
  ops::Config config;
  config.set_implementation_index(index);
  const auto gemm = ops::Gemm::Make(config, matrix(a), matrix(b), matrix(y));
  gemm->set_stream(stream);
  gemm->set_workspace(workspace);
  gemm->set_workspace_size_in_bytes(workspace_bytes);
  (*gemm)(matrix(a), matrix(b), matrix(b), 1, 1, false, false, matrix(y));
  return true;
} catch (const infini::ops::Error&) {
  return false;
}
