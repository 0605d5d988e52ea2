#ifndef INFINI_OPS_BACKENDS_CUDA_ROW_VIEW_CUH_
#define INFINI_OPS_BACKENDS_CUDA_ROW_VIEW_CUH_

// A row of any stride and alignment, which a thread reads and writes 16 bytes at a time.

#include <cstdint>

#include "backends/cuda/pack.cuh"

/// For rare or long paths, which would otherwise be compiled again at each unrolled use.
#define INFINI_OPS_KERNEL_CALL __device__ __attribute__((noinline))

namespace infini::ops::cuda {

/// Columns outside [0, width) read as `padding`, and are not written. With `kInPacks`, the row is
/// known to consist of aligned packs.
template <class T, bool kInPacks = false>
struct RowView {
  using Pack = cuda::Pack<T>;
  using Bits = typename Pack::Bits;

  /// The last column up to 0 at which an aligned group of `lanes` elements starts.
  INFINI_OPS_KERNEL_INLINE int AlignedStart(int lanes = Pack::kLanes) const {
    if (stride != 1) return 0;
    return -static_cast<int>(reinterpret_cast<std::uintptr_t>(data) / sizeof(T) % lanes);
  }

  /// How many lanes of the pack at `column` come before the end.
  INFINI_OPS_KERNEL_INLINE int LanesFrom(std::int64_t column) const {
    if (column >= width) return 0;
    if (kInPacks || column + Pack::kLanes <= width) return Pack::kLanes;
    return static_cast<int>(width - column);
  }

  INFINI_OPS_KERNEL_INLINE Pack Load(std::int64_t column) const {
    if (IsWholePack(column)) return *reinterpret_cast<const Pack*>(data + column);
    if (kInPacks || column >= width) return Pack::Of([&](int /*lane*/) { return padding; });
    return Gather(*this, column);
  }

  INFINI_OPS_KERNEL_INLINE void Store(std::int64_t column, const Pack& pack) const {
    if (IsWholePack(column)) {
      *reinterpret_cast<Pack*>(data + column) = pack;
    } else if (!kInPacks) {
      Scatter(*this, column, pack);
    }
  }

  Bits* data;
  std::int64_t stride;
  std::int64_t width;
  Bits padding = 0;

 private:
  INFINI_OPS_KERNEL_INLINE bool Has(std::int64_t column) const {
    return column >= 0 && column < width;
  }

  INFINI_OPS_KERNEL_INLINE bool IsWholePack(std::int64_t column) const {
    if (kInPacks) return column < width;
    const auto address = reinterpret_cast<std::uintptr_t>(data) + column * sizeof(T);
    return stride == 1 && address % sizeof(Pack) == 0 && column >= 0 &&
           column + Pack::kLanes <= width;
  }

  INFINI_OPS_KERNEL_CALL static Pack Gather(RowView row, std::int64_t first) {
    return Pack::Of([&](int lane) {
      return row.Has(first + lane) ? row.data[(first + lane) * row.stride] : row.padding;
    });
  }

  INFINI_OPS_KERNEL_CALL static void Scatter(RowView row, std::int64_t first, Pack pack) {
#pragma unroll
    for (int lane = 0; lane < Pack::kLanes; ++lane) {
      if (row.Has(first + lane)) row.data[(first + lane) * row.stride] = pack.BitsAt(lane);
    }
  }
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ROW_VIEW_CUH_
