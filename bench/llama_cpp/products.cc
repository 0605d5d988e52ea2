// Products with a model's weights as llama.cpp runs them: all in one graph, on ggml's CPU back end.

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpp.h>
#include <ggml-cpu.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace {

struct Products {
  ggml_backend_ptr backend{ggml_backend_cpu_init()};
  ggml_context_ptr weights, others;
  ggml_backend_buffer_ptr weight_memory, other_memory;
  ggml_cgraph* graph = nullptr;
};

std::unique_ptr<Products> current;

/// The last of the CPU's extra buffer types repacks; AMX's comes before it, where there is one.
ggml_backend_buffer_type_t* ExtraBufferTypes(ggml_backend_dev_t device) {
  const auto list =
      reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(ggml_backend_reg_get_proc_address(
          ggml_backend_cpu_reg(), "ggml_backend_dev_get_extra_bufts"));
  return list(device);
}

/// Returns whether weights of this type and shape can be multiplied from such a buffer.
bool Build(ggml_backend_buffer_type_t buffer_type, ggml_type type, const void* weight,
           const float* x, std::int64_t m, std::int64_t n, std::int64_t k, int copies) {
  current = std::make_unique<Products>();
  Products& made = *current;
  const ggml_init_params sizes{
      (copies + 1) * ggml_tensor_overhead() + ggml_graph_overhead_custom(copies + 2, false),
      nullptr, true};
  made.weights.reset(ggml_init(sizes));
  made.others.reset(ggml_init(sizes));
  made.graph = ggml_new_graph_custom(made.others.get(), copies + 2, false);
  ggml_tensor* const input = ggml_new_tensor_2d(made.others.get(), GGML_TYPE_F32, k, m);
  std::vector<ggml_tensor*> products;
  for (int copy = 0; copy < copies; ++copy) {
    ggml_tensor* const matrix = ggml_new_tensor_2d(made.weights.get(), type, k, n);
    products.push_back(ggml_mul_mat(made.others.get(), matrix, input));
    ggml_build_forward_expand(made.graph, products.back());
  }
  made.weight_memory.reset(
      ggml_backend_alloc_ctx_tensors_from_buft(made.weights.get(), buffer_type));
  ggml_backend_buffer_set_usage(made.weight_memory.get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  made.other_memory.reset(ggml_backend_alloc_ctx_tensors(made.others.get(), made.backend.get()));
  if (!ggml_backend_supports_op(made.backend.get(), products[0])) return false;

  ggml_backend_tensor_set(input, x, 0, ggml_nbytes(input));
  for (ggml_tensor* const product : products) {
    product->data = products[0]->data;  // One output for all, as ours have.
    ggml_backend_tensor_set(product->src[0], weight, 0, ggml_nbytes(product->src[0]));
  }
  return true;
}

}  // namespace

/// Replaces the last graph. Returns false if `repacked` and no repacking buffer takes the weight.
extern "C" bool Prepare(bool repacked, int type, const void* weight, const float* x, std::int64_t m,
                        std::int64_t n, std::int64_t k, int copies, int threads) {
  ggml_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
  const auto build = [&](ggml_backend_buffer_type_t buffer_type) {
    if (!Build(buffer_type, static_cast<ggml_type>(type), weight, x, m, n, k, copies)) return false;
    ggml_backend_cpu_set_n_threads(current->backend.get(), threads);
    return true;
  };
  if (!repacked) return build(ggml_backend_cpu_buffer_type());
  for (auto* extra = ExtraBufferTypes(ggml_backend_reg_dev_get(ggml_backend_cpu_reg(), 0)); *extra;
       ++extra) {
    if (build(*extra)) return true;
  }
  current.reset();
  return false;
}

extern "C" void Run() { ggml_backend_graph_compute(current->backend.get(), current->graph); }
