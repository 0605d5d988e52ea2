#ifndef INFINI_OPS_BACKENDS_CUDA_ROW_SHARE_CUH_
#define INFINI_OPS_BACKENDS_CUDA_ROW_SHARE_CUH_

// A thread's share of its team's row, in registers.

#include <cstdint>

#include "backends/cuda/rows.cuh"

namespace infini::ops::cuda {

/// A team holds one tile of a row at a time. A row of one tile is read once, however many sweeps go
/// over it. On a longer one each sweep turns back, to start with what is still held or cached.
template <class T, int kHeld = kHeldPacks<T>>
class RowShare {
 public:
  using Pack = cuda::Pack<T>;
  using Packs = Pack[kHeld];
  static constexpr int kLanes = Pack::kLanes;

  /// `start` is 0, or an `AlignedStart`.
  INFINI_OPS_KERNEL_INLINE RowShare(const Team& team, int start, std::int64_t end)
      : first_(start + static_cast<int>(team.member) * kLanes),
        end_(end),
        step_(static_cast<int>(team.size) * kLanes) {}

  INFINI_OPS_KERNEL_INLINE std::int64_t ColumnOf(int pack) const {
    return first_ + static_cast<unsigned>(pack * step_);
  }

  /// Calls `visit(i, column)` for each held pack that starts before the end.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachPack(const Visit& visit) const {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      if (ColumnOf(i) < end_) visit(i, ColumnOf(i));
    }
  }

  /// Calls `visit(value)` for each element of those packs.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachValue(const Visit& visit) const {
    ForEachPack([&](int i, std::int64_t /*column*/) {
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane) visit(packs[i][lane]);
    });
  }

  /// Reads the columns that are held, from any row.
  template <class Row>
  INFINI_OPS_KERNEL_INLINE void Load(const Row& row, Packs& into) const {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) into[i] = row.Load(ColumnOf(i));
  }

  /// Calls `visit()` on each tile, after `load()` has filled `packs` if they don't hold it yet.
  template <class LoadTile, class Visit>
  INFINI_OPS_KERNEL_INLINE void Sweep(const LoadTile& load, const Visit& visit) {
    const int leap = (forwards_ ? kHeld : -kHeld) * step_;
#pragma unroll 1
    for (bool is_held = has_swept_;; is_held = false, first_ += leap) {
      if (!is_held) load();
      visit();
      if (forwards_ ? first_ + leap >= end_ : first_ + leap <= -kLanes) break;
    }
    has_swept_ = true;
    forwards_ = !forwards_;
  }

  template <bool kInPacks, class Visit>
  INFINI_OPS_KERNEL_INLINE void Sweep(const RowView<T, kInPacks>& row, const Visit& visit) {
    Sweep([&] { Load(row, packs); }, visit);
  }

  Packs packs;

 private:
  std::int64_t first_;
  std::int64_t end_;
  int step_;
  bool has_swept_ = false;
  bool forwards_ = true;
};

/// Kahan's sum, whose error doesn't grow with the number of tiles.
template <class C>
class CompensatedSum {
 public:
  INFINI_OPS_KERNEL_INLINE void Add(C term) {
    const C before = sum_;
    term -= excess_;
    sum_ += term;
    // An infinite sum must not turn into NaN.
    excess_ = DeviceMath<C>::Abs(sum_) <= kLargestFinite<C> ? (sum_ - before) - term : 0;
  }

  INFINI_OPS_KERNEL_INLINE void Scale(C factor) {
    sum_ *= factor;
    excess_ *= factor;
  }

  INFINI_OPS_KERNEL_INLINE C OverTeam(const Team& team) const { return team.Reduce(sum_, Plus{}); }

 private:
  C sum_ = 0;
  C excess_ = 0;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ROW_SHARE_CUH_
