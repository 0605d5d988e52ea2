#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_MICRO_KERNEL_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_MICRO_KERNEL_H_

// The micro-kernel of the blocked path.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "backends/cpu/ops/gemm/prefetch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kMr = TraitsOf(kIsa).mr;
inline constexpr int kNrVectors = TraitsOf(kIsa).nr_vectors;
template <class T>
inline constexpr std::int64_t kNr = kNrVectors * kLanes<T>;

/// `sums = a @ b`, plus `earlier` unless that is null; it may be `sums`. A 16-bit b is widened as
/// it is read. Each sum takes its steps in order, so its bits depend neither on the size of the
/// tile nor on how it prefetches.
template <class F, class B>
struct MicroTile {
  const F* a;
  std::int64_t a_pitch;
  const B* b;
  std::int64_t b_pitch;
  std::int64_t steps;
  std::int64_t columns;     // In whole vectors, unless the ISA has masks.
  const SumOf<F>* earlier;  // Its rows are `kNr` apart.
  SumOf<F>* sums;
  std::int64_t sums_pitch;
  PrefetchWalk prefetch;
};

/// How much a micro-kernel prefetches. One that does has all its columns, and b's rows have no
/// gaps.
enum class Prefetching : std::uint8_t {
  kNone,
  kPartial,  // One stream, of up to a quarter as much as it reads of b.
  kFull,     // Up to as much, in `kPackStreams` streams.
};

/// What one iteration reads of b.
template <class F, class B>
inline constexpr int kIterationBytes = kUnroll * kNr<F> * kBytes<B>;

/// One stream alone gets three quarters of the memory's bandwidth.
template <class F, class B>
inline constexpr int kPackStreams = std::min<int>(kIterationBytes<F, B> / kCacheLineBytes, 4);

/// The last vector has `last_lanes` columns.
template <int kRows, int kVectors, class F, class B>
INFINI_OPS_SIMD_INLINE void AddStep(const F* const (&a)[kRows], std::int64_t step, const B* b,
                                    std::int64_t last_lanes,
                                    Vector<SumOf<F>> (&sums)[kRows][kVectors]) {
  Vector<F> row[kVectors];
  INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
    if constexpr (std::is_same_v<B, HalfOfPair>) {
      const bool is_odd = (step & 1) != 0;
      const auto* pairs = reinterpret_cast<const Pair*>(is_odd ? b - kNr<F> : b);
      row[j] = BitCast<Floats>((Load(pairs + j * kLanes<F>) << (is_odd ? 0U : 16U)) & 0xffff0000U);
    } else {
      row[j] = Load(b + j * kLanes<F>, j + 1 < kVectors ? kLanes<F> : last_lanes);
    }
  }
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    const Vector<F> factor = Splat(a[i][step]);
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) sums[i][j] =
        Fma(factor, row[j], sums[i][j]);
  }
}

template <class F, class B, int kRows, int kVectors, Prefetching kPrefetching>
void MicroKernel(const MicroTile<F, B>& tile) {
  Vector<SumOf<F>> sums[kRows][kVectors];
  const F* a[kRows];
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    a[i] = tile.a + i * tile.a_pitch;
    INFINI_OPS_UNROLL for (auto& sum : sums[i]) sum = Vector<SumOf<F>>{};
  }

  const std::int64_t last_lanes = kHasMasks && kPrefetching == Prefetching::kNone
                                      ? tile.columns - (kVectors - 1) * kLanes<F>
                                      : kLanes<F>;
  const B* b = tile.b;
  std::int64_t step = 0;
  // Odd steps come first: after the unrolled loop, GCC would hoist their loads into it, and spill.
  const std::int64_t odd = kPrefetching == Prefetching::kNone ? tile.steps : tile.steps % kUnroll;
  // Two loops, so that neither tests for a mask.
  if (last_lanes < kLanes<F>) {
    for (; step < odd; ++step, b += tile.b_pitch) AddStep(a, step, b, last_lanes, sums);
  } else {
    for (; step < odd; ++step, b += tile.b_pitch) AddStep(a, step, b, kLanes<F>, sums);
  }
  if constexpr (kPrefetching != Prefetching::kNone) {
    constexpr std::int64_t kWidth = kNr<F>;
    constexpr bool kIsFull = kPrefetching == Prefetching::kFull;
    constexpr int kStreams = kIsFull ? kPackStreams<F, B> : 1;
    constexpr int kStreamBytes = kIterationBytes<F, B> / (kIsFull ? kStreams : 4);
    const PrefetchWalk walk = tile.prefetch;
    std::intptr_t ahead = walk.address;
    for (std::int64_t left_in_run = walk.iterations_per_run; step < tile.steps; step += kUnroll) {
      INFINI_OPS_UNROLL for (int stream = 0; stream < kStreams; ++stream) {
        PrefetchElements<2, kStreamBytes, char>(nullptr, ahead + stream * walk.spread);
      }
      INFINI_OPS_UNROLL for (int i = 0; i < kUnroll; ++i, b += kWidth) {
        AddStep(a, step + i, b, last_lanes, sums);
      }
      ahead += walk.advance;
      if (--left_in_run == 0) {
        ahead += walk.skip;
        left_in_run = walk.iterations_per_run;
      }
    }
  }

  const SumOf<F>* const earlier = tile.earlier;
  if (earlier) {
    INFINI_OPS_UNROLL for (int s = 0; s < kRows * kVectors; ++s) {
      sums[s / kVectors][s % kVectors] +=
          Load(earlier + s / kVectors * kNr<F> + s % kVectors * kLanes<F>);
    }
  }
  SumOf<F>* const out = tile.sums;
  const std::int64_t pitch = tile.sums_pitch;
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      Store(out + i * pitch + j * kLanes<F>, sums[i][j], j + 1 < kVectors ? kLanes<F> : last_lanes);
    }
  }
}

template <class F, class B, int kVectors, Prefetching kPrefetching>
inline constexpr auto kMicroKernelsByRows = []<int... kRow>(std::integer_sequence<int, kRow...>) {
  return std::array{MicroKernel<F, B, kRow + 1, kVectors, kPrefetching>...};
}(std::make_integer_sequence<int, kMr>{});

/// Runs the kernel for a tile of this size, so that an edge wastes less than one vector a row.
/// Narrow tiles prefetch nothing: they are too few to be worth the code. A 16-bit b is always in a
/// pack that few rows read.
template <class F, class B>
void RunMicroKernel(const MicroTile<F, B>& tile, std::int64_t rows, Prefetching prefetching) {
  if (kIsWidened<B> || prefetching == Prefetching::kFull) {
    return kMicroKernelsByRows<F, B, kNrVectors, Prefetching::kFull>[rows - 1](tile);
  }
  if constexpr (!kIsWidened<B>) {
    if (prefetching == Prefetching::kPartial && tile.columns == kNr<F>) {
      return kMicroKernelsByRows<F, B, kNrVectors, Prefetching::kPartial>[rows - 1](tile);
    }
    static constexpr auto kNarrowKernels =
        []<int... kVector>(std::integer_sequence<int, kVector...>) {
          return std::array{kMicroKernelsByRows<F, B, kVector + 1, Prefetching::kNone>...};
        }(std::make_integer_sequence<int, kNrVectors>{});
    kNarrowKernels[(tile.columns - 1) / kLanes<F>][rows - 1](tile);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_MICRO_KERNEL_H_
