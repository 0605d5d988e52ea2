// Routes are sorted into tiles on the device, and both products go through the few-rows kernel.
// BLAS would need each expert's number of rows on the host, and so a wait.

#include <algorithm>
#include <new>

#include "backends/cuda/operators.h"
#include "backends/cuda/ops/fused_moe/float_experts.cuh"
#include "backends/cuda/ops/fused_moe/routes.cuh"
#include "ops/fused_moe.h"

namespace infini::ops::cuda {
namespace {

using accelerator::Workspace;

/// Returns the float32 results of the tiles' rows.
Tensor MultiplyByExperts(const RowSource& source, const Tiles& tiles, const ExpertWeights& experts,
                         Workspace& workspace) {
  const Tensor& stack = experts.stack;
  const Tensor results = workspace.TakeTensor(
      {static_cast<Tensor::Size>(tiles.rows), stack.size(2)}, DataType::kFloat32);
  const Epilogue epilogue(results);
  if (experts.opaque) {
    const auto& first = static_cast<const DeviceMatrix&>(*experts.opaque->opaque.front());
    MultiplyFewRows(source, tiles, {first.view, first.stack, first.most_blocks}, first.activations,
                    epilogue, workspace);
    return results;
  }
  const Workspace::Scope scope(workspace);
  const Staged staged(tiles, kBlockSteps, DivideRoundingUp(Extent(stack, 1), kBlockSize),
                      DataType::kFloat32, workspace);
  const int blocks = staged.blocks;
  Stage(source, tiles, {}, Staging::kInOrder, staged, workspace.stream());
  const auto launch = [&](const auto& weights) {
    LaunchFewRows(weights, staged, tiles, epilogue, workspace.stream());
  };
  if (ConsistsOfPacks(Transposed(stack), kStepSize)) {
    VisitType(ModelTypes{}, stack.dtype(),
              [&](auto element) { launch(FloatExperts<decltype(element)>(stack, blocks)); });
  } else {
    launch(FloatExperts<void>(stack, blocks));
  }
  return results;
}

struct Combination {
  const float* results;
  const int* row_of_route;
  AnyMatrix weights;
  AnyMatrix out;
  std::int64_t slots;
  std::int64_t width;
  std::int64_t count;
};

__global__ void __launch_bounds__(kBlockThreads) CombineKernel(Combination all, Divisor width) {
  for (std::int64_t item = FirstItem(); item < all.count; item += GridThreads()) {
    std::int64_t token = item;
    const std::int64_t column = width.Split(token);
    float sum = 0;
    for (std::int64_t slot = 0; slot < all.slots; ++slot) {
      const int row = all.row_of_route[token * all.slots + slot];
      if (row >= 0)
        sum = fmaf(all.weights.Read<float>(ModelTypes{}, token, slot),
                   all.results[row * all.width + column], sum);
    }
    all.out.Write(ModelTypes{}, token, column, sum);
  }
}

void RunTokens(const FusedMoeProblem& problem, std::int64_t first, std::int64_t count,
               Workspace& workspace) {
  const auto own = [&](const Tensor& rows) {
    return rows.View({static_cast<Tensor::Size>(count), rows.size(1)}, rows.strides(),
                     first * rows.stride(0));
  };
  const Workspace::Scope scope(workspace);
  const Routes routes = SortRoutes(own(problem.topk_ids), Extent(problem.down.stack, 0), workspace);
  const Tensor hidden = MultiplyByExperts({own(problem.x), routes.token_of_row}, routes.tiles,
                                          problem.gate_up, workspace);
  const Tensor results = MultiplyByExperts({hidden, nullptr, problem.activation}, routes.tiles,
                                           problem.down, workspace);
  const std::int64_t width = Extent(problem.out, 1);
  const Combination all{results.data_as<float>(),
                        routes.row_of_route,
                        AnyMatrix(own(problem.topk_weights)),
                        AnyMatrix(own(problem.out)),
                        Extent(problem.topk_ids, 1),
                        width,
                        count * width};
  Launch(CombineKernel, DivideRoundingUp(all.count, kBlockThreads), workspace.stream(), all,
         Divisor(width));
}

}  // namespace

template <>
bool NeedsFloat64(const FusedMoeProblem& /*problem*/) {
  return false;
}

template <>
void Run(const FusedMoeProblem& problem, const Handle& handle) {
  // Tokens go in passes, so that the routes' results take about this many floats.
  constexpr std::int64_t kMostResults = std::int64_t{64} << 20U;
  const std::int64_t tokens = Extent(problem.x, 0);
  const std::int64_t slots = std::max<std::int64_t>(Extent(problem.topk_ids, 1), 1);
  const Tensor& down = problem.down.stack;
  // So rows and experts can be counted in an int, and no size overflows.
  if (std::max({slots, Extent(down, 0), Extent(down, 1), Extent(down, 2)}) > kMostResults) {
    throw std::bad_alloc();
  }
  const std::int64_t row =
      2 * Extent(down, 1) + RoundUp(Extent(down, 2), std::int64_t{Staged::kRunBlocks} * kBlockSize);
  const std::int64_t pass = std::max<std::int64_t>(kMostResults / slots / row, 1);
  Workspace workspace(problem.out.device(), handle);
  for (std::int64_t first = 0; first < tokens; first += pass) {
    RunTokens(problem, first, std::min(pass, tokens - first), workspace);
  }
}

}  // namespace infini::ops::cuda
