#include "backends/cuda/cudnn/graph.h"

#include <cudnn_frontend.h>
#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "backends/common/per_device.h"
#include "backends/cuda/runtime.h"
#include "core/errors.h"

// The front end looks cuDNN's functions up in this.
void* cudnn_frontend::cudnn_dlhandle = nullptr;

namespace infini::ops::cuda::cudnn {
namespace {

namespace fe = cudnn_frontend;
using Node = std::shared_ptr<fe::graph::Tensor_attributes>;

/// The graph's tensors.
enum Id : std::uint8_t {
  kQ = 1,
  kK,
  kV,
  kOut,
  kQueryCounts,
  kKeyCounts,
  kQOffsets,
  kKOffsets,
  kVOffsets,
  kOutOffsets,
  kKPages,
  kVPages,
};

void CheckCudnn(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  Fail(Error::Kind::kDevice, call, " failed: ", fe::detail::get_error_string(status));
}

/// One never gets a stream, so planning can't touch one that is being captured, or is gone.
struct Handles {
  cudnnHandle_t planning = nullptr;
  cudnnHandle_t running = nullptr;

  Handles() {
    const SetUpDuringCapture set_up;
    CheckCudnn(fe::detail::create_handle(&planning), "cudnnCreate");
    const cudnnStatus_t status = fe::detail::create_handle(&running);
    if (status != CUDNN_STATUS_SUCCESS) fe::detail::destroy_handle(planning);
    CheckCudnn(status, "cudnnCreate");
  }
};

const Handles& HandlesFor(const accelerator::Workspace& turn) {
  return accelerator::PerDevice<Handles>::Get(turn.device().index());
}

std::vector<fe::HeurMode_t> Heuristics() { return {fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}; }

/// int32 `[rows, 1, columns, 1]`.
Node AddTable(fe::graph::Graph& graph, Id id, std::int64_t rows, std::int64_t columns = 1) {
  return graph.tensor(fe::graph::Tensor_attributes()
                          .set_uid(id)
                          .set_data_type(fe::DataType_t::INT32)
                          .set_dim({rows, 1, columns, 1})
                          .set_stride({columns, columns, 1, 1}));
}

fe::graph::SDPA_attributes AddOptions(fe::graph::Graph& graph, const Shape& shape) {
  fe::graph::SDPA_attributes options;
  options.set_generate_stats(false)
      .set_attn_scale(shape.scale)
      .set_padding_mask(true)
      .set_seq_len_q(AddTable(graph, kQueryCounts, shape.batch))
      .set_seq_len_kv(AddTable(graph, kKeyCounts, shape.batch));
  if ((shape.left || shape.right) && !shape.aligns_first_query) {
    options.set_diagonal_alignment(fe::DiagonalAlignment_t::BOTTOM_RIGHT);
  }
  // cuDNN's left bound is the first distance that is hidden, and its right the last that is seen.
  if (shape.left) options.set_diagonal_band_left_bound(static_cast<int>(*shape.left + 1));
  if (shape.right) options.set_diagonal_band_right_bound(static_cast<int>(*shape.right));
  if (shape.pages > 0) {
    const std::int64_t columns = shape.pages_per_sequence();
    options.set_paged_attention_k_table(AddTable(graph, kKPages, shape.batch, columns))
        .set_paged_attention_v_table(AddTable(graph, kVPages, shape.batch, columns))
        .set_paged_attention_max_seq_len_kv(static_cast<int>(shape.keys));
  }
  return options;
}

void Describe(const Shape& shape, fe::graph::Graph& graph) {
  graph
      .set_io_data_type(shape.dtype == DataType::kFloat16 ? fe::DataType_t::HALF
                                                          : fe::DataType_t::BFLOAT16)
      .set_intermediate_data_type(fe::DataType_t::FLOAT)
      .set_compute_data_type(fe::DataType_t::FLOAT);

  const auto lay_out = [&](const Node& node, Id id, Id offsets, const Strides& strides) {
    const bool is_cache = id == kK || id == kV;
    const bool is_paged = is_cache && shape.pages > 0;
    const std::int64_t tokens = is_cache ? shape.keys : shape.queries;
    node->set_uid(id)
        .set_dim({is_paged ? shape.pages : shape.batch, is_cache ? shape.key_heads : shape.heads,
                  is_paged ? shape.page_size : tokens,
                  id == kV || id == kOut ? shape.value_size : shape.size})
        .set_stride({strides.batch, strides.head, strides.token, 1});
    if (shape.is_ragged && !is_paged) {
      node->set_ragged_offset(AddTable(graph, offsets, shape.batch + 1));
    }
    return node;
  };
  const auto input = [&](Id id, Id offsets, const Strides& strides) {
    return lay_out(graph.tensor(fe::graph::Tensor_attributes()), id, offsets, strides);
  };
  const Node out = graph.sdpa(input(kQ, kQOffsets, shape.q), input(kK, kKOffsets, shape.k),
                              input(kV, kVOffsets, shape.v), AddOptions(graph, shape))[0];
  lay_out(out, kOut, kOutOffsets, shape.out)->set_output(true);
}

}  // namespace

std::string_view ObjectToLibrary() {
  // Not linked: a process has one cuDNN, and PyTorch refuses one that is older than its own. By
  // now PyTorch's is loaded, if there is one, and this finds it.
  static const std::string_view objection = []() -> std::string_view {
    constexpr std::size_t kOldest = 91900;
    fe::cudnn_dlhandle = dlopen("libcudnn.so.9", RTLD_NOW);
    if (fe::cudnn_dlhandle == nullptr) return "libcudnn.so.9 can't be loaded";
    return fe::detail::get_backend_version() < kOldest ? "the loaded cuDNN is older than 9.19" : "";
  }();
  return objection;
}

Graph::Graph(const Shape& shape, const accelerator::Workspace& turn)
    : graph_(std::make_shared<fe::graph::Graph>()) {
  Describe(shape, *graph_);
  const SetUpDuringCapture set_up;
  if (graph_->build(HandlesFor(turn).planning, Heuristics()).is_bad()) graph_ = nullptr;
}

void Graph::Run(const AttentionProblem& problem, const Tables& tables,
                accelerator::Workspace& workspace) const {
  // The cache may have been cleared since the provider took the call.
  if (!is_built()) Fail(Error::Kind::kDevice, "cuDNN failed to plan a call that it had planned");
  std::unordered_map<std::int64_t, void*> pointers = {{kQ, problem.q.data_as<void>()},
                                                      {kK, problem.k.data_as<void>()},
                                                      {kV, problem.v.data_as<void>()},
                                                      {kOut, problem.out.data_as<void>()},
                                                      {kQueryCounts, tables.query_counts},
                                                      {kKeyCounts, tables.key_counts},
                                                      {kQOffsets, tables.q_offsets},
                                                      {kKOffsets, tables.k_offsets},
                                                      {kVOffsets, tables.v_offsets},
                                                      {kOutOffsets, tables.out_offsets},
                                                      {kKPages, tables.pages},
                                                      {kVPages, tables.pages}};
  std::erase_if(pointers, [](const auto& entry) { return entry.second == nullptr; });
  void* const scratch = workspace.Borrow(graph_->get_workspace_size());
  // The first run of a plan may load its kernels.
  const SetUpDuringCapture set_up;
  cudnnHandle_t handle = HandlesFor(workspace).running;
  CheckCudnn(fe::detail::set_stream(handle, static_cast<Stream>(workspace.stream())),
             "cudnnSetStream");
  if (fe::error_t status = graph_->execute(handle, pointers, scratch); status.is_bad()) {
    Fail(Error::Kind::kDevice, "cuDNN's attention failed: ", status.get_message());
  }
}

std::string ObjectionOn(int architecture, std::string_view properties, const Shape& shape) {
  const auto device = std::make_shared<fe::DeviceProperties>();
  const auto graph = std::make_shared<fe::graph::Graph>();
  fe::error_t status = device->deserialize({properties.begin(), properties.end()});
  graph->set_sm_version(architecture).set_device_properties(device);
  Describe(shape, *graph);
  if (status.is_good()) status = graph->validate();
  if (status.is_good()) status = graph->build_operation_graph();
  if (status.is_good()) status = graph->create_execution_plans(Heuristics());
  if (status.is_good()) status = graph->check_support();
  return status.is_good() ? "" : "cuDNN says: " + status.get_message();
}

}  // namespace infini::ops::cuda::cudnn
