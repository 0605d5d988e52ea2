#include "backends/common/runtime.h"
#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/any_vector.cuh"
#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/row_view.cuh"
#include "ops/moe_sum.h"

namespace infini::ops::cuda {
namespace {

struct SummedSlots {
  INFINI_OPS_KERNEL_INLINE bool Has(std::int64_t token, std::int64_t slot) const {
    if (ids.width() == 0) return true;
    const auto id = ids.Read<std::int64_t>(IndexTypes{}, token, slot);
    return (has_map ? map.ReadOr<std::int64_t>(OnlyInt32{}, id, -1) : id) >= 0;
  }

  std::int64_t count;
  AnyMatrix ids;
  AnyVector map;
  bool has_map;
};

/// The rows of the input, or of the output, which has slot 0 alone.
template <class T>
struct TokenRows {
  explicit TokenRows(const Tensor& tensor)
      : first{tensor.data_as<typename RowView<T>::Bits>(), tensor.stride(-1), Extent(tensor, -1)},
        token_stride(tensor.stride(0)),
        slot_stride(tensor.stride(1)) {}

  INFINI_OPS_KERNEL_INLINE RowView<T> At(std::int64_t token, std::int64_t slot) const {
    return {first.data + token * token_stride + slot * slot_stride, first.stride, first.width};
  }

  RowView<T> first;
  std::int64_t token_stride;
  std::int64_t slot_stride;
};

/// An item is one pack of the output.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    SumSlotsKernel(TokenRows<T> input, TokenRows<T> out, SummedSlots slots, Divisor packs,
                   std::int64_t items) {
  constexpr int kLanes = Pack<T>::kLanes;
  for (std::int64_t item = FirstItem(); item < items; item += GridThreads()) {
    std::int64_t token = item;
    const std::int64_t column = packs.Split(token) * kLanes;
    float sums[kLanes] = {};
    for (std::int64_t slot = 0; slot < slots.count; ++slot) {
      if (!slots.Has(token, slot)) continue;
      const Pack<T> terms = input.At(token, slot).Load(column);
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane) sums[lane] += terms[lane];
    }
    out.At(token, 0).Store(column,
                           Pack<T>::Of([&](int lane) { return Pack<T>::Round(sums[lane]); }));
  }
}

}  // namespace

template <>
bool NeedsFloat64(const MoeSumProblem& /*problem*/) {
  return false;
}

template <>
void Run(const MoeSumProblem& problem, const Handle& handle) {
  const Tensor& out = problem.out;
  const accelerator::DeviceScope scope(out.device().index());
  const SummedSlots slots{Extent(problem.input, 1), AnyMatrix(problem.ids), AnyVector(problem.map),
                          problem.map.has_value()};
  VisitType(ModelTypes{}, out.dtype(), [&](auto element) {
    using T = decltype(element);
    const std::int64_t packs = DivideRoundingUp(Extent(out, 1), Pack<T>::kLanes);
    const std::int64_t items = Extent(out, 0) * packs;
    Launch(SumSlotsKernel<T>, DivideRoundingUp(items, kBlockThreads), handle.stream(),
           TokenRows<T>(problem.input), TokenRows<T>(out), slots, Divisor(packs), items);
  });
}

}  // namespace infini::ops::cuda
