#include "backends/common/runtime.h"
#include "backends/cuda/lookup.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/embedding/max_norm.h"
#include "backends/cuda/quantised/matrix.h"
#include "ops/embedding.h"

namespace infini::ops::cuda {
namespace {

/// An index out of range gives zeros.
template <class Unit>
INFINI_OPS_KERNEL_INLINE void Fetch(const void* from, bool is_in_range, void* to) {
  *static_cast<Unit*>(to) = is_in_range ? *static_cast<const Unit*>(from) : Unit{};
}

template <class T>
__global__ void __launch_bounds__(kBlockThreads) GatherKernel(Lookup lookup, std::int64_t pitch) {
  for (std::int64_t i = FirstItem(); i < lookup.count; i += GridThreads()) {
    const Lookup::Item item = lookup[i];
    const bool is_in_range = item.row >= 0;
    const T* from = lookup.table.As<T>() + (is_in_range ? item.row * pitch + item.in_row : 0);
    T* to = lookup.dense.As<T>() + item.in_dense;
    if (lookup.in_packs) {
      Fetch<Pack<T>>(from, is_in_range, to);
    } else {
      Fetch<T>(from, is_in_range, to);
    }
  }
}

}  // namespace

template <>
bool NeedsFloat64(const EmbeddingProblem& problem) {
  return (problem.max_norm || problem.opaque_weight) && problem.out.dtype() == DataType::kFloat64;
}

template <>
void Run(const EmbeddingProblem& problem, const Handle& handle) {
  if (problem.opaque_weight) {
    return static_cast<const DeviceMatrix*>(problem.opaque_weight)->Gather(problem, handle);
  }
  if (problem.max_norm) LimitNorms(problem, handle);

  const Tensor& weight = problem.weight;
  const Tensor& out = problem.out;
  const accelerator::DeviceScope scope(out.device().index());
  const Tensor row = BroadcastTo(weight.View({weight.size(1)}, {weight.stride(1)}), out.shape());
  const Tensor indices = BroadcastTo(problem.indices, out.shape());
  const std::int64_t pitch = weight.stride(0);
  const RowRange tokens{Extent(weight, 0), ErrorFlagFor(Fault::kToken, out.device())};
  VisitType(UIntTypes{}, UnsignedLike(out.dtype()), [&](auto bits) {
    using T = decltype(bits);
    const int width = pitch % kPackWidth<T> == 0 ? kPackWidth<T> : 1;
    const Lookup lookup = Lookup::Of(out, row, indices, tokens, width);
    Launch(GatherKernel<T>, DivideRoundingUp(lookup.count, kBlockThreads), handle.stream(), lookup,
           pitch);
  });
}

}  // namespace infini::ops::cuda
