#ifndef INFINI_OPS_BACKENDS_CUDA_CUDNN_GRAPH_H_
#define INFINI_OPS_BACKENDS_CUDA_CUDNN_GRAPH_H_

// Every call into cuDNN. Its front end takes long to compile, so only graph.cc includes it.

#include <memory>
#include <string>
#include <string_view>

#include "backends/cuda/cudnn/guards.h"

namespace cudnn_frontend::graph {
class Graph;
}  // namespace cudnn_frontend::graph

namespace infini::ops::cuda::cudnn {

/// Loads the library on first use, and says why it can't be used, or nothing. The rest needs it.
std::string_view ObjectToLibrary();

/// A plan, which cuDNN compiles for the device. A CUDA graph that captures it keeps it alive.
class Graph {
 public:
  Graph(const Shape& shape, const accelerator::Workspace& turn);

  /// False if cuDNN has no kernel for the shape on that device.
  bool is_built() const { return graph_ != nullptr; }

  void Run(const AttentionProblem& problem, const Tables& tables,
           accelerator::Workspace& workspace) const;

 private:
  std::shared_ptr<cudnn_frontend::graph::Graph> graph_;
};

/// Why cuDNN would have no kernel for the shape, or nothing, on a device that need not be present.
/// `properties` are in cuDNN's JSON.
std::string ObjectionOn(int architecture, std::string_view properties, const Shape& shape);

}  // namespace infini::ops::cuda::cudnn

#endif  // INFINI_OPS_BACKENDS_CUDA_CUDNN_GRAPH_H_
