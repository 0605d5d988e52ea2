#include "backends/common/runtime.h"
#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/any_vector.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/rows.cuh"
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

/// The input, or the output as one slot.
template <class T>
struct SlotRows {
  explicit SlotRows(const Tensor& tensor)
      : data(tensor.data_as<Native<T>>()),
        token_stride(tensor.stride(0)),
        slot_stride(tensor.stride(1)),
        stride(tensor.stride(-1)) {}

  INFINI_OPS_KERNEL_INLINE Native<T>* At(std::int64_t token, std::int64_t slot,
                                         std::int64_t column) const {
    return data + token * token_stride + slot * slot_stride + column * stride;
  }

  Native<T>* data;
  std::int64_t token_stride;
  std::int64_t slot_stride;
  std::int64_t stride;
};

/// A team takes a token, and each thread some packs of its row.
template <class T, int kWidth>
struct SumSlots {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    using Sums = Pack<T, kWidth>;
    if (team.is_spare) return;
    for (std::int64_t pack = team.member; pack < packs; pack += team.size) {
      float sums[kWidth] = {};
#pragma unroll 1
      for (std::int64_t slot = 0; slot < slots.count; ++slot) {
        if (!slots.Has(team.task, slot)) continue;
        const Sums terms = *reinterpret_cast<Sums*>(input.At(team.task, slot, pack * kWidth));
#pragma unroll
        for (int lane = 0; lane < kWidth; ++lane) sums[lane] += terms[lane];
      }
      *reinterpret_cast<Sums*>(out.At(team.task, 0, pack * kWidth)) =
          Sums::Of([&](int lane) { return Sums::Round(sums[lane]); });
    }
  }

  SlotRows<T> input;
  SlotRows<T> out;
  SummedSlots slots;
  std::int64_t packs;
};

template <class T, int kWidth>
void LaunchSums(const MoeSumProblem& problem, void* stream) {
  const SumSlots<T, kWidth> work{SlotRows<T>(problem.input),
                                 SlotRows<T>(problem.out),
                                 {Extent(problem.input, 1), AnyMatrix(problem.ids),
                                  AnyVector(problem.map), problem.map.has_value()},
                                 Extent(problem.out, 1) / kWidth};
  LaunchTeams(work, Extent(problem.out, 0), TeamSizeOfAtLeast(work.packs), stream);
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
  VisitType(ModelTypes{}, out.dtype(), [&](auto element) {
    using T = decltype(element);
    if (ConsistsOfPacks(problem.input, kPackWidth<T>) && ConsistsOfPacks(out, kPackWidth<T>)) {
      LaunchSums<T, kPackWidth<T>>(problem, handle.stream());
    } else {
      LaunchSums<T, 1>(problem, handle.stream());
    }
  });
}

}  // namespace infini::ops::cuda
