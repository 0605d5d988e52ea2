#include <algorithm>

#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/ops/fused_moe/routes.cuh"

namespace infini::ops::cuda {
namespace {

struct Sorting {
  AnyMatrix ids;
  int slots;
  int routes;
  int experts;
  ErrorFlag flag;
  int height;
  int tile_count;

  Tile* tiles;
  int* token_of_row;
  int* row_of_route;
  int* expert_of_route;
  /// First how many routes each expert has, and then its first row.
  int* of_expert;

  INFINI_OPS_KERNEL_INLINE int ReadExpert(int route) const {
    const auto id = ids.Read<std::int64_t>(IndexTypes{}, route / slots, route % slots);
    if (id >= 0 && id < experts) return static_cast<int>(id);
    if (id != -1) *flag = 1;
    return -1;
  }
};

/// A counting sort in one block. Its order varies, but a row's result is the same in any place.
__global__ void __launch_bounds__(kBlockThreads) SortRoutesKernel(Sorting sorting) {
  __shared__ int tiles_in_use;
  const int thread = static_cast<int>(threadIdx.x);
  const int height = sorting.height;
  if (thread == 0) tiles_in_use = 0;
  for (int i = thread; i < sorting.experts; i += kBlockThreads) sorting.of_expert[i] = 0;
  for (int i = thread; i < sorting.tile_count; i += kBlockThreads) sorting.tiles[i] = {};
  __syncthreads();

  for (int route = thread; route < sorting.routes; route += kBlockThreads) {
    const int expert = sorting.expert_of_route[route] = sorting.ReadExpert(route);
    sorting.row_of_route[route] = expert < 0 ? -1 : atomicAdd(&sorting.of_expert[expert], 1);
  }
  __syncthreads();

  for (int expert = thread; expert < sorting.experts; expert += kBlockThreads) {
    int left = sorting.of_expert[expert];
    if (left == 0) continue;
    int tile = atomicAdd(&tiles_in_use, (left + height - 1) / height);
    sorting.of_expert[expert] = tile * height;
    for (; left > 0; left -= height)
      sorting.tiles[tile++] = {expert, left < height ? left : height};
  }
  __syncthreads();

  for (int route = thread; route < sorting.routes; route += kBlockThreads) {
    const int expert = sorting.expert_of_route[route];
    if (expert < 0) continue;
    const int row = sorting.row_of_route[route] += sorting.of_expert[expert];
    sorting.token_of_row[row] = route / sorting.slots;
  }
}

}  // namespace

Routes SortRoutes(const Tensor& ids, std::int64_t experts, accelerator::Workspace& workspace) {
  const auto routes = static_cast<std::int64_t>(ids.numel());
  // While routes seldom share an expert, the kernel for one row does.
  const int height = 2 * routes <= experts || ids.size(0) == 1 ? 1 : Tiles::kHeight;
  const std::int64_t tiles = std::min(routes, routes / height + experts);
  const auto integers = [&](std::int64_t count) {
    return static_cast<int*>(workspace.Take(count * sizeof(int)));
  };
  const Sorting sorting{AnyMatrix(ids),
                        static_cast<int>(ids.size(1)),
                        static_cast<int>(routes),
                        static_cast<int>(experts),
                        ErrorFlagFor(Fault::kExpert, ids.device()),
                        height,
                        static_cast<int>(tiles),
                        static_cast<Tile*>(workspace.Take(tiles * sizeof(Tile))),
                        integers(tiles * height),
                        integers(routes),
                        integers(routes),
                        integers(experts)};
  Launch(SortRoutesKernel, 1, workspace.stream(), sorting);
  return {
      {sorting.tiles, tiles, height, tiles * height}, sorting.token_of_row, sorting.row_of_route};
}

}  // namespace infini::ops::cuda
