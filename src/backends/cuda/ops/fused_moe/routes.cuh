#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_FUSED_MOE_ROUTES_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_FUSED_MOE_ROUTES_CUH_

#include "backends/cuda/quantised/staged.cuh"

namespace infini::ops::cuda {

/// A *route* is a slot of a token. Each has a row in a tile of its expert, and the device alone
/// knows which: there are as many tiles as any choice of experts could need.
struct Routes {
  Tiles tiles;
  const int* token_of_row;
  /// -1 for one without an expert.
  const int* row_of_route;
};

/// Queues their sorting. `ids` is `[tokens, slots]`; one that is out of range counts as -1, and
/// raises the error flag.
Routes SortRoutes(const Tensor& ids, std::int64_t experts, accelerator::Workspace& workspace);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_FUSED_MOE_ROUTES_CUH_
