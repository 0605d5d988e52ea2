#include <cstddef>
#include <memory>

#include "backends/backends.h"
#include "backends/common/plan_cache.h"
#include "backends/cuda/cudnn/graph.h"
#include "ops/problems.h"

namespace infini::ops {
namespace cuda::cudnn {
namespace {

using Graphs = accelerator::PlanCache<Graph, kKeySize>;

/// Whether it goes ahead of the shared kernel for the calls that it takes. That waits for a pass of
/// `make gpu`.
constexpr bool kIsDefault = false;

std::shared_ptr<const Graph> GraphFor(const Shape& shape, const accelerator::Workspace& turn) {
  return Graphs::Get().Find(KeyOf(turn.device().index(), shape), shape, turn);
}

/// Only planning tells whether cuDNN has a kernel. Either answer is kept.
Objection ObjectTo(const AttentionProblem& problem) {
  if (const Objection objection = ObjectToShape(problem); !objection.empty()) return objection;
  if (const Objection objection = ObjectToLibrary(); !objection.empty()) return objection;
  const accelerator::Workspace turn(problem.q.device(), Handle());
  if (GraphFor(ShapeOf(problem), turn)->is_built()) return {};
  return "cuDNN has no kernel for these shapes on this GPU";
}

void RunAttention(const AttentionProblem& problem, const Handle& handle) {
  accelerator::Workspace workspace(problem.q.device(), handle);
  const Shape shape = ShapeOf(problem);
  const std::shared_ptr<const Graph> graph = GraphFor(shape, workspace);
  const Tables tables = MakeTables(problem, shape, workspace);
  graph->Run(problem, tables, workspace);
  Repair(problem, tables, workspace);
}

template <class Op>
void AddProvider(Registry& registry) {
  // The first that means nothing else for attention.
  constexpr std::size_t kIndex = 2;
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(Device::Type::kNvidia, kIndex, "cudnn", RunAttention, ObjectTo,
                     [](const AttentionProblem& /*problem*/) { return kIsDefault; });
  }
}

}  // namespace
}  // namespace cuda::cudnn

void RegisterCudnn(Registry& registry) {
  using namespace cuda::cudnn;
  AddProvider<FlashAttnVarlenFunc>(registry);
  AddProvider<FlashAttnWithKvcache>(registry);
  AddProvider<ScaledDotProductAttention>(registry);
  registry.AddCache(Graphs::Clear);
}

}  // namespace infini::ops
