#ifndef INFINI_OPS_BACKENDS_CUDA_ROWS_CUH_
#define INFINI_OPS_BACKENDS_CUDA_ROWS_CUH_

// The row engine. A team of threads takes each row: a few lanes of a warp, or up to a whole block.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/pack.cuh"
#include "backends/cuda/reduce.cuh"
#include "backends/cuda/row_view.cuh"
#include "core/rows.h"

namespace infini::ops::cuda {

#ifdef INFINI_OPS_HAS_NVIDIA_EXTENSIONS
inline constexpr int kLargestTeam = kMostBlockThreads;
#else
inline constexpr int kLargestTeam = 256;  // No more is known to run everywhere.
#endif
/// For work that needs up to 80 registers for each thread.
inline constexpr int kRoomyTeam = std::min(kLargestTeam, 768);

/// The packs that a thread holds at once, in the 64 registers that it has in the largest team.
/// Arithmetic on 8 bytes leaves room for fewer.
template <class T>
inline constexpr int kHeldPacks = sizeof(T) == 8 ? 2 : 4;

/// A team is a power of two, or whole warps of any vendor.
inline unsigned TeamSizeOfAtLeast(std::int64_t threads) {
  int size = 1;
  while (size < threads && size < kLargestTeam) size += std::min(size, kWidestWarp);
  return size;
}

/// Enough threads to hold a row, if any number is. It doesn't depend on the number of rows, so
/// neither do a row's sums.
template <class T>
unsigned TeamSizeFor(std::int64_t width, int held = kHeldPacks<T>) {
  constexpr std::int64_t kPacksInCacheLine = 8;
  const std::int64_t packs = DivideRoundingUp(width, Pack<T>::kLanes);
  return TeamSizeOfAtLeast(
      std::max(DivideRoundingUp(packs, held), std::min(packs, kPacksInCacheLine)));
}

/// The most columns from a row's `AlignedStart` to its end.
template <class T>
std::int64_t AlignedWidth(const Tensor& tensor) {
  constexpr int kLanes = Pack<T>::kLanes;
  const bool starts_early = tensor.stride(-1) == 1 && !HasAlignedPacks(tensor, kLanes);
  return Extent(tensor, -1) + (starts_early ? kLanes - 1 : 0);
}

/// A team for the rows of `tensor`, which are read from their `AlignedStart`.
template <class T>
unsigned TeamSizeFor(const Tensor& tensor) {
  const std::int64_t width = AlignedWidth<T>(tensor);
  if (tensor.stride(-1) == 1) return TeamSizeFor<T>(width);
  // Strided rows are mostly neighbours in memory, and the more of them a warp takes, the fewer
  // cache lines it reads. So they get only the threads that it takes to fill the device.
  const std::int64_t threads = DivideRoundingUp(kResidentThreads, RowCount(tensor));
  return std::min(TeamSizeFor<T>(width), TeamSizeOfAtLeast(threads));
}

struct Team {
  template <class T, class Combine>
  INFINI_OPS_KERNEL_INLINE T Reduce(T value, Combine combine) const {
    return BlockReduce(value, combine, size);
  }

  std::int64_t task;
  /// The last block may have teams to spare. They take part in reductions, on empty rows.
  bool is_spare;
  unsigned size;
  /// This thread's place in it.
  unsigned member;
};

template <class Work, int kMostThreads>
__global__ void __launch_bounds__(kMostThreads)
    TeamKernel(Work work, std::int64_t first_task, unsigned tasks, unsigned size, unsigned teams) {
  const unsigned task = blockIdx.x * teams + threadIdx.x / size;
  const bool is_spare = task >= tasks;
  work(Team{first_task + (is_spare ? 0 : task), is_spare, size, threadIdx.x % size});
}

/// Queues `work(team)` for each task.
template <int kMostThreads = kLargestTeam, class Work>
void LaunchTeams(const Work& work, std::int64_t tasks, unsigned size, void* stream) {
  size = std::min<unsigned>(size, kMostThreads);
  const unsigned threads = std::max<unsigned>(size, kWidestWarp);
  const unsigned teams = threads / size;
  // A loop in the kernel would cost it registers.
  const std::int64_t in_one_grid = kMostGridThreads / size;
  for (std::int64_t first = 0; first < tasks; first += in_one_grid) {
    const auto count = static_cast<unsigned>(std::min(tasks - first, in_one_grid));
    LaunchGrid(TeamKernel<Work, kMostThreads>, (count + teams - 1) / teams, threads, stream, work,
               first, count, size, teams);
  }
}

/// The rows of tensors of one shape.
template <int kOperands>
class RowOperands {
 public:
  using Tensors = std::array<const Tensor*, kOperands>;

  explicit RowOperands(const Tensors& tensors)
      : starts_(StartsOf(tensors, std::make_index_sequence<kOperands>{})),
        width_(Extent(*tensors[0], -1)) {
    for (int i = 0; i < kOperands; ++i) {
      data_[i] = tensors[i]->template data_as<void>();
      strides_[i] = tensors[i]->stride(-1);
    }
  }

  /// One row of each operand.
  struct Rows {
    template <class T, bool kInPacks = false>
    INFINI_OPS_KERNEL_INLINE RowView<T, kInPacks> Of(int operand) const {
      return {static_cast<typename RowView<T>::Bits*>(all.data_[operand]) + offsets[operand],
              all.strides_[operand], width};
    }

    const RowOperands& all;
    std::int64_t width;
    std::int64_t offsets[kOperands];
  };

  INFINI_OPS_KERNEL_INLINE Rows At(std::int64_t row, const Team& team) const {
    Rows rows{*this, team.is_spare ? 0 : width_, {}};
    starts_.Locate(row, rows.offsets);
    return rows;
  }

 private:
  template <std::size_t... kOperand>
  static StridedGeometry<kOperands, 1> StartsOf(const Tensors& tensors,
                                                std::index_sequence<kOperand...> /*operands*/) {
    const auto first_column = [](const Tensor& tensor) {
      return tensor.View({tensor.shape().begin(), tensor.shape().end() - 1},
                         {tensor.strides().begin(), tensor.strides().end() - 1});
    };
    const Tensor columns[] = {first_column(*tensors[kOperand])...};
    return StridedGeometry<kOperands, 1>({&columns[kOperand]...});
  }

  StridedGeometry<kOperands, 1> starts_;
  std::int64_t width_;
  void* data_[kOperands];
  std::int64_t strides_[kOperands];
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ROWS_CUH_
